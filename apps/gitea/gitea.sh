#!/bin/sh
# Runs Gitea on the state in the working folder, and on the port in PORT.
#
# usage: gitea.sh prepare | web
set -eu
command -v gitea >/dev/null || { echo "gitea is not on PATH; conda-forge has it" >&2; exit 1; }
sed "s|@STATE@|$PWD|; s|@PORT@|$PORT|" app.ini >running.ini
export HOME="$PWD" GITEA_WORK_DIR="$PWD"
run() { gitea --config "$PWD/running.ini" "$@"; }

if [ "$1" = prepare ]; then
    run migrate
    run admin user create --admin --username tester --email tester@postwren.test --password forge-Alder-53 --must-change-password=false
    for user in colleague stranger; do
        run admin user create --username "$user" --email "$user@postwren.test" --password forge-Alder-53 --must-change-password=false
    done
else
    # Git's hooks name the configuration of the folder in which they were made.
    find data -path '*/hooks/*' -name gitea -type f -exec sed -i "s|--config=[^ ]*|--config=$PWD/running.ini|" {} +
    exec gitea --config "$PWD/running.ini" web
fi
