# Sourced by a benchmark, with its name: installs its pinned packages, and sets `environment` to their folder.
environment=target/$1-venv
if ! cmp -s "benches/$1/requirements.txt" "$environment/requirements.txt"; then
    python3 -m venv --clear "$environment"
    "$environment/bin/pip" install --quiet --requirement "benches/$1/requirements.txt"
    cp "benches/$1/requirements.txt" "$environment/"
fi
