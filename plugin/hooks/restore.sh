#!/bin/sh
# What this prints goes into the new context. It is silent in a project with no checkpoint.
command -v gatekeeper >/dev/null || exit 0
saved=$(gatekeeper checkpoint show --if-any 2>&1)
[ -n "$saved" ] || exit 0
printf '%s\n\n%s\n' "The context was cleared, and this project has a checkpoint. Go on from it when the user asks to, or types /resume-plan." "$saved"
