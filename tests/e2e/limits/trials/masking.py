"""Secrets, in what an agent says and in a config's faults."""

import signal

from harness.agent import say
from harness.wait import until
from limits.rig import Rig
from limits.trial import area, whole_if

trial, timeout = area("Masking")


def reload_with(rig: Rig, variables: list[str]) -> None:
    """Leaves the agent these secrets."""
    before = rig.bridge.log.count(" reloaded /")
    rig.coder["env"] = {name: f"${{{name}}}" for name in variables}
    rig.bridge.write_config()
    rig.bridge.send(signal.SIGHUP)
    until(lambda: rig.bridge.log.count(" reloaded /") > before, "the reload")


@trial("A configured secret", "^It is q+$")
def secret(rig: Rig, size: int) -> str:
    rig.bridge.env["AGENT_KEY"] = "q" * size
    rig.coder["env"] = {"AGENT_KEY": "${AGENT_KEY}"}
    text = rig.play(say(f"It is {'q' * size}")).text()
    return whole_if(text.startswith("It is") and "qq" not in text, text)


@trial("A secret in a config fault", "qqq")
def secret_in_fault(rig: Rig, size: int) -> str:
    rig.config["admin"]["token"] = rig.coder["type"] = "q" * size
    rig.bridge.write_config()
    fault = rig.run("check")
    return whole_if("type" in fault and "qq" not in fault, fault)


@trial("Secrets still masked after a reload replaced them", r"^value-0000 and \[secret\]$")
def replaced(rig: Rig, count: int) -> str:
    secrets = {f"KEY_{number}": f"value-{number:04}" for number in range(count)}
    rig.bridge.env.update(secrets)
    rig.coder["env"] = {name: f"${{{name}}}" for name in secrets}
    assert rig.chat
    reload_with(rig, list(secrets)[1:])
    reload_with(rig, [])
    text = rig.play(say("value-0000 and value-0001")).text()
    return whole_if(text == "[secret] and [secret]", text)
