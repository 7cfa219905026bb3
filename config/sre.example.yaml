# Reads go through, edits need the person who asked, and anything that names prod needs two other people in a separate
# channel. `turnpike audit` shows the record. docs/approvals.md and docs/rules.md describe the keys.
#
# The policy is here twice, for Slack and for Matrix. Keep the one you use, and set or replace its variables.
#
# Rules see only the calls that the agent asks about, and Codex and Copilot CLI read without asking: see docs/agents.md.
# They match text, so they miss a script, a link or a wildcard that reaches prod without naming it.

agents:
  coder:
    type: acp
    command: [qwen, --acp]
    cwd: ${REPO}

channels:
  work:
    type: slack
    agent: coder
    api_url: ${SLACK_API_URL}  # https://slack.com/api, which is also the default.
    bot_token: ${SLACK_BOT_TOKEN}
    signing_secret: ${SLACK_SIGNING_SECRET}
    allow: &slack_team ["${SLACK_SRE_1}", "${SLACK_SRE_2}", "${SLACK_SRE_3}"]
    approvals:
      rules:
        # The first match wins, so prod comes before any rule that allows.
        - path: "**/*prod*/**"  # A file or folder with prod in its name, and all below it.
          <<: &two_others_on_slack
            then: ask
            approvers: *slack_team
            quorum: 2
            allow_self: false
            post_to: ${SLACK_PROD_CHANNEL}  # Its id. Invite the bot.
        - {command: "*prod*", <<: *two_others_on_slack}
        - {command: "*PROD*", <<: *two_others_on_slack}  # Commands and paths match case for case.
        - {tool: "*prod*", <<: *two_others_on_slack}

        # The path keeps this inside the repository. A search that would read prod meets the first rule.
        - {tool: read, path: "**", then: allow}

        # Edits meet no rule or preset. The channel lists no approvers, so the person who asked decides.

  home:
    type: matrix
    agent: coder
    homeserver: ${MATRIX_HOMESERVER}
    access_token: ${MATRIX_TOKEN}
    allow: &matrix_team ["${MATRIX_SRE_1}", "${MATRIX_SRE_2}", "${MATRIX_SRE_3}"]
    approvals:
      rules:
        - path: "**/*prod*/**"
          <<: &two_others_on_matrix
            then: ask
            approvers: *matrix_team
            quorum: 2
            allow_self: false
            post_to: ${MATRIX_PROD_ROOM}
        - {command: "*prod*", <<: *two_others_on_matrix}
        - {command: "*PROD*", <<: *two_others_on_matrix}
        - {tool: "*prod*", <<: *two_others_on_matrix}
        - {tool: read, path: "**", then: allow}
