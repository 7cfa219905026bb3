#!/bin/sh
# The steps that run git on a checkout. Its config is the agent's to write, so they run only in the agent's sandbox.
# Each starts in the checkout. A snapshot is a tree of all its files that git does not ignore.

most_listed=20    # Files or commits in one list. The rest are counted.
most_undone=100   # Turns that can be taken back.
most_branches=100 # That a session may save.

tree=$(pwd -P)
state=$tree/.git/turnpike
scratch=$(mktemp -d -p /tmp)
trap 'rm -rf "$scratch"' EXIT
export GIT_DIR="$tree/.git" GIT_WORK_TREE="$tree"
override core.hooksPath /dev/null

in_scratch_index() { GIT_INDEX_FILE=$scratch/index git "$@"; }

copy_index() {
  index=$(git rev-parse --git-path index)
  rm -f "$scratch/index"
  if [ -f "$index" ]; then cp -p "$index" "$scratch/index"; fi
}

# A file that cannot be read is left out.
snapshot() {
  copy_index
  in_scratch_index add -A --ignore-errors || [ $? = 1 ] || return 1
  in_scratch_index write-tree
}

recall() { cat "$state/$1" 2>/dev/null || true; }

# Each turn that starts with other files than the last leaves a snapshot under the next number.
last_start() { git for-each-ref --sort=-version:refname --count=1 --format='%(refname)' refs/turnpike/start; }

remember_start() {
  last=$(last_start)
  if [ -n "$last" ] && [ "$(resolve "$last")" = "$1" ]; then return; fi
  number=${last##*/}
  number=$((${number:-0} + 1))
  git update-ref "refs/turnpike/start/$number" "$1"
  if [ "$number" -gt "$most_undone" ]; then git update-ref -d "refs/turnpike/start/$((number - most_undone))"; fi
}

report_changes() {
  git diff-tree -r --numstat "$1" "$2" | awk -F'\t' -v most="$most_listed" '
    NR <= most { print "file " $1 " " $2 " " $3 }
    { added += $1; removed += $2 }
    END { if (NR) print "total " added " " removed " " NR }'
}

# `git gc` in the source may have removed the commit of a branch or tag that was copied from there.
drop_dangling_refs() {
  [ -f .git/packed-refs ] || return 0
  sed -n '/^[0-9a-f]/s/ .*//p' .git/packed-refs | git cat-file --batch-check | sed -n 's/ missing$//p' >"$scratch/gone"
  grep -Ff "$scratch/gone" .git/packed-refs | while read -r _ ref; do
    git cat-file -e "$ref" 2>/dev/null || git update-ref -d "$ref"
  done
}

# A turn that resumes keeps its start. `untouched` says that the files are still those of HEAD.
begin() {
  turn=$1 author=$2 email=$3 prefix=$4 untouched=$5
  mkdir -p "./$prefix" "$state"
  git config author.name "$author"
  git config author.email "$email"
  if [ -s "$state/note" ]; then report note "$(head -c 4000 "$state/note" | tr '\n' ' ')"; fi
  if [ "$(recall turn)" = "$turn" ]; then return; fi
  if [ -n "$untouched" ]; then
    now=$(resolve 'HEAD^{tree}')
  else
    drop_dangling_refs
    git update-index -q --refresh >/dev/null 2>&1 || true
    now=$(snapshot)
  fi
  remember_start "$now"
  [ -e "$state/first" ] || echo "$now" >"$state/first"
  echo "$now" >"$state/reported"
  echo "$turn" >"$state/turn"
}

# Runs the admin's `setup`. Only the end of its output is kept.
set_up() {
  cd "./$1" || exit
  shift
  status=0
  as_inherited "$@" >"$scratch/output" 2>&1 || status=$?
  report status "$status"
  tail -c 4000 "$scratch/output" | tail -n 8 | sed 's/^/said /'
}

# Tells when each of these files was last written or replaced. A missing one is left out.
last_writes() { stat -Lc '%n %i %s %y' -- "$@" 2>/dev/null || true; }

# Each commit to save, and what its branch in the source has after the session's name.
tips() {
  {
    git for-each-ref --format='%(objectname) %(refname:lstrip=2)' refs/heads
    if ! git symbolic-ref -q HEAD >/dev/null; then echo "$(resolve HEAD) detached"; fi
  } | awk -v known="$state/known" 'BEGIN { while ((getline line <known) > 0) old[line] } !($1 in old)' |
    while read -r commit name; do
      if [ -n "$(unknown_commits "$commit" -1)" ]; then echo "$commit $(suffix_of "$name")"; fi
    done
}

# Those that the source did not have when the checkout was made. Further arguments are for rev-list.
unknown_commits() {
  { echo "$1" && recall known | sed 's/^/^/'; } | { shift && git rev-list --ignore-missing "$@" --stdin; }
}

suffix_of() {
  case $1 in
    "$branch" | "$branch"-*) printf '%s\n' "${1#"$branch"}" ;;
    *) printf '%s\n' "-$1" ;;
  esac
}

finish() {
  branch=$1 note_was_sent=$2 wants_summary=$3
  if [ -n "$note_was_sent" ]; then rm -f "$state/note"; fi
  if [ -n "$(tips)" ]; then report commits yes; fi
  [ -n "$wants_summary" ] || return 0
  now=$(snapshot)
  before=$(recall reported)
  report_changes "${before:-HEAD}" "$now"
  echo "$now" >"$state/reported"
}

# A repository inside the checkout has commits and files that no branch of the source can hold.
refuse_nested_work() {
  in_scratch_index ls-files -s | sed -n 's/^160000 [^\t]*\t//p' | while IFS= read -r nested; do
    case $nested in \"*) refuse "The repository $nested in it cannot be checked for unsaved work." ;; esac
    [ -e "$nested/.git" ] || continue
    work=$(
      unset GIT_DIR GIT_WORK_TREE
      git -C "$nested" status --porcelain && git -C "$nested" rev-list -1 --all --not --remotes --tags
    )
    [ -z "$work" ] || refuse "The repository $nested in it has work that is not pushed. Push or delete that."
  done
}

# The new commits that nothing but a tag keeps.
tagged_tips() {
  drop_dangling_refs
  git rev-list --ignore-missing --tags --not --branches --remotes >"$scratch/tagged"
  git show-ref --tags --dereference | awk -v tagged="$scratch/tagged" -v known="$state/known" '
    BEGIN { while ((getline line <tagged) > 0) alone[line]; while ((getline line <known) > 0) old[line] }
    { name = substr($2, 11); sub(/\^\{\}$/, "", name) }
    $1 in old { copied[name] }
    $1 in alone && !(name in copied) { print $1, name }' | while read -r commit name; do
    if [ -n "$(unknown_commits "$commit" -1)" ]; then echo "$commit -tagged-$name"; fi
  done
}

# As `tips`, with the stashes and tags, and with a commit of the uncommitted files on top of the current branch.
tips_with_unsaved() {
  copy_index
  in_scratch_index add -A
  refuse_nested_work
  now=$(in_scratch_index write-tree)
  tips >"$scratch/committed"
  git stash list --format=%H | awk '{ print $1 " -stash-" NR }'
  tagged_tips
  head=$(resolve HEAD) || head=''
  # What `setup` alone has written is no work.
  if [ "$now" = "$(resolve 'HEAD^{tree}')" ] || { [ "$now" = "$(recall first)" ] && [ ! -e "$state/restored" ]; }; then
    cat "$scratch/committed"
    return
  fi
  suffix=$(suffix_of "$(git symbolic-ref -q --short HEAD || echo detached)")
  awk -v suffix="$suffix" '$2 != suffix' "$scratch/committed"
  unsaved=$(GIT_COMMITTER_NAME=Turnpike GIT_COMMITTER_EMAIL=unsaved@turnpike.invalid \
    git commit-tree --no-gpg-sign -m 'Save uncommitted work' ${head:+-p "$head"} "$now")
  echo "$unsaved $suffix"
}

# Writes the tips, the LFS files and a pack of all that the source lacks, for `receive` in source.sh.
send() {
  branch=$1 source_lfs=$2 with_unsaved=$3
  if [ -n "$with_unsaved" ]; then tips_with_unsaved; else tips; fi >"$scratch/tips"
  [ -s "$scratch/tips" ] || return 0
  [ "$(wc -l <"$scratch/tips")" -le "$most_branches" ] ||
    refuse "It has over $most_branches branches with new commits. Delete some."
  unknown_commits "$(cut -d' ' -f1 "$scratch/tips")" --objects >"$scratch/objects"
  cat "$scratch/tips"
  echo
  for file in .git/lfs/objects/*/*/*; do
    if [ -f "$file" ] && [ ! -e "$source_lfs/${file#.git/lfs/objects/}" ]; then wc -c <"$file" && cat "$file"; fi
  done
  echo
  git pack-objects -q --local --stdout <"$scratch/objects"
}

whole_diff() {
  now=$(snapshot)
  git diff-tree -r -p -M "$1" "$now"
}

# Gives the paths in which two trees differ to a git command, if there are any.
for_changed_paths() {
  git diff-tree -r --name-only -z "$1" "$2" -- "$3" >"$scratch/paths"
  shift 3
  if [ -s "$scratch/paths" ]; then
    GIT_LITERAL_PATHSPECS=1 "$@" --pathspec-from-file="$scratch/paths" --pathspec-file-nul
  fi
}

undo() {
  now=$(snapshot)
  while last=$(last_start) && [ -n "$last" ] && [ "$(resolve "$last")" = "$now" ]; do git update-ref -d "$last"; done
  [ -n "$last" ] || return 0
  report_changes "$last" "$now" >"$scratch/changes"
  # The old rules come back first, so that a file which they ignored does not pass for a new one.
  for_changed_paths "$last" "$now" ':(glob)**/.gitignore' in_scratch_index restore --source="$last"
  rest=$(snapshot)
  in_scratch_index read-tree --reset -u "$last"
  for_changed_paths "$last" "$rest" . git reset -q || true
  names=$(sed -n 's/^file [^ ]* [^ ]* //p' "$scratch/changes" | paste -sd,)
  printf '%s\n' "A person undid a turn's changes to files, so read these again before you rely on them: $names." \
    'Commits were left as they are.' >>"$state/note"
  cat "$scratch/changes"
}

# The file is opened before its place is checked, so a link that changes meanwhile leads nowhere else.
get() {
  case $2 in /*) path=$2 ;; *) path=./$1/$2 ;; esac
  refuse_outside "$(realpath -m -- "$path")"
  [ ! -d "$path" ] || refuse 'That is a folder. Name a file in it.'
  [ -f "$path" ] || refuse 'The checkout has no such file.'
  exec 3<"$path"
  refuse_outside "$(readlink /proc/self/fd/3)"
  cat <&3
}

refuse_outside() {
  case $1/ in
    "$tree"/.git/* | "$tree"/*/.git/*) refuse "Git's own files are not posted." ;;
    "$tree"/*) ;;
    *) refuse 'That path leads out of the checkout.' ;;
  esac
}

first_few() { awk -v most="$most_listed" 'NR <= most { print "  " $0 }
  END { if (NR > most) print "  and " NR - most " more"; if (!NR) print "  none" }'; }

with_paths() {
  touch "$scratch/paths"
  in_scratch_index "$@" --pathspec-from-file="$scratch/paths" >/dev/null 2>&1 || true
  rm "$scratch/paths"
}

list_commit() {
  since=${committed:-$(resolve 'HEAD^{tree}' || git hash-object -t tree /dev/null)}
  if [ "$1" = only ]; then in_scratch_index read-tree "$since"; fi
  if [ "$1" != staged ]; then with_paths add "$([ "$1" = all ] && echo -u || echo -A)"; fi
  committed=$(in_scratch_index write-tree)
  echo 'Files to commit:'
  git diff-tree -r --name-status "$since" "$committed" | tr '\t' ' ' | first_few
}

list_push() {
  [ -s "$scratch/revs" ] || echo HEAD >"$scratch/revs"
  remote=${1:-origin}
  set -f
  # shellcheck disable=SC2046 # One word for each revision.
  set -- $(cat "$scratch/revs") --not --remotes="$remote" --
  rm "$scratch/revs"
  git log --format='%h %s (%an)' "$@" >"$scratch/commits"
  git log --format= --name-only --no-renames -c "$@" >"$scratch/files"
  printf 'Commits to push to %s:\n' "$remote"
  { if [ -n "$committed" ]; then echo 'the new commit'; fi && cut -c1-200 "$scratch/commits"; } | first_few
  [ -s "$scratch/files" ] || return 0
  echo 'Files in the existing commits:'
  sed '/^$/d' "$scratch/files" | sort -u | first_few
}

# Lists what a command would commit or push, on a copy of the index. The arguments are pairs of a step and its value.
outgoing() {
  unset GIT_DIR GIT_WORK_TREE
  committed='' repository=''
  while [ $# -gt 0 ]; do
    case $1 in
      in)
        cd "$2" || exit
        if [ "$repository" != "$(git rev-parse --absolute-git-dir)" ]; then copy_index && committed=''; fi
        repository=$(git rev-parse --absolute-git-dir)
        ;;
      path) printf '%s\n' "$2" >>"$scratch/paths" ;;
      rev) printf '%s\n' "$2" >>"$scratch/revs" ;;
      add) with_paths add "$2" ;;
      commit) list_commit "$2" ;;
      push) list_push "$2" ;;
    esac
    shift 2
  done
}

# The remotes that are folders on this machine, where the agent cannot write.
closed_remotes() {
  git remote | while read -r remote; do
    url=$(git remote get-url --push -- "$remote")
    url=${url#file://}
    case $url in /*) [ -w "$url" ] || report closed "$url" ;; esac
  done
}

"$@"
