#!/bin/sh
# Prints the help of $FRISKETCTL and of each of its commands, in the form that help2man reads.
set -eu
"$FRISKETCTL" --help | sed -E 's/^usage:/Usage:/; s/^(Commands|Exit status):$/*\1*/'
for command in $("$FRISKETCTL" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p'); do
    printf '\n*frisketctl %s*\n\n' "$command"
    "$FRISKETCTL" "$command" --help | sed -E 's/^usage: //; s/^Options:$//; s/^Examples?:$/For example:\n/'
done
