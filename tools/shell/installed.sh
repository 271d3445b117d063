# Sourced after packages.sh: a folder outside the checkout, and what every installation must do.
source=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

expect() {
    local way=$1 answer
    shift
    answer=$("$@")
    [[ $answer == *'1 per SM, 72 at once'* || $answer == '1 block per SM, 72 at once'* ]] || {
        echo "$way said: $answer" >&2
        exit 1
    }
    echo "ok: $way"
}

# The recorder travels inside the command. Without a GPU, all that can be seen is that it loads.
expect_recorder() {
    local status=0
    "$1" run --output /dev/null -- python3 -c 'import ctypes, os
ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection; exit(42)' || status=$?
    [[ $status -eq 42 ]]
    echo 'ok: its recorder'
}

# expect_licences FOLDER COMMAND
expect_licences() {
    local printed
    printed=$("$2" --licenses)
    for file in "$source"/LICENSE "$source"/licenses/*.txt; do
        cmp "$file" "$(find "$1" -name "${file##*/}")"
        [[ $printed == *"$(<"$file")"* ]]
    done
    echo 'ok: its licences'
}
