# Sourced by a benchmark, with its name and any flags for pip: installs its pinned packages, and sets `environment` to
# their folder.
environment=target/$1-venv
if ! cmp -s "benches/$1/requirements.txt" "$environment/requirements.txt"; then
    python3 -m venv --clear "$environment"
    "$environment/bin/pip" install --quiet --requirement "benches/$1/requirements.txt" "${@:2}"
    cp "benches/$1/requirements.txt" "$environment/"
fi
