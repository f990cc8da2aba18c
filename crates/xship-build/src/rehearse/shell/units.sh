# Prints the name, load state, state and substate of the units that match the arguments.
# A service that crashes as it starts needs a moment to do so.
sleep 3
tries=0
while [ -n "$(systemctl list-jobs --no-legend -- "$@")" ] && [ "$tries" -lt 90 ]; do
    sleep 1
    tries=$((tries + 1))
done
systemctl list-units --all --full --plain --no-legend -- "$@"
