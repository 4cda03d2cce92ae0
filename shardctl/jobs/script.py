"""The bash script of a job, which is the same here and on Slurm."""

from collections.abc import Sequence

from shardctl.jobs.run import Job
from shardctl.project import Project
from shardctl.sharding.shell import quote

# Reads the values from the environment, so that the script holds only their names.
_HIDE_SECRETS = """\
hide_secrets() {
  trap '' INT TERM
  local name part line size parts=() ends=()
  for name in "$@"; do
    while IFS= read -r part; do [ -z "$part" ] || parts+=("$part"); done <<<"${!name}"
  done
  for part in "${parts[@]}"; do # pytest shortens long values to abc...xyz
    for ((size = ${#part} < 121 ? ${#part} - 1 : 120; size > 3; size--)); do
      ends+=("${part:0:size}..." "...${part: -size}")
    done
  done
  while IFS= read -r line || [ -n "$line" ]; do
    for part in "${parts[@]}"; do line=${line//"$part"/***}; done
    [[ $line != *...* ]] || for part in "${ends[@]}"; do line=${line//"$part"/...***...}; done
    printf '%s\\n' "$line"
  done
}"""
_DRAIN = 'exec >&- 2>&-; for _ in {1..50}; do kill -0 "$hider" || break; sleep 0.1; done'


def job_script(project: Project, job: Job, fail_fast: bool, header: Sequence[str]) -> str:
    secrets = project.setting("pytest", "secrets", ())
    lines = [
        "#!/bin/bash",
        *header,
        f"[ ! -e {quote(str(job.file('cancel')))} ] || exit 130",
        f"cd {quote(str(project.cwd))} || exit 2",
        "trap 'exit 130' INT TERM",
    ]
    if secrets:
        lines += [_HIDE_SECRETS, f"exec > >(hide_secrets {' '.join(secrets)}) 2>&1", "hider=$!"]
    lines.append("status=0")
    run = 'eval "$pytestCommand" || { code=$?; status=$((code > status ? code : status)); }'
    for export in job.commands:
        lines += [export, f'[ "$status" != 0 ] || {run}' if fail_fast and len(job.commands) > 1 else run]
    lines += [_DRAIN] if secrets else []
    return "\n".join([*lines, f'echo "$status" > {quote(str(job.file("exit")))}', 'exit "$status"', ""])
