# Bash completion for occplan. Commands, flags and GPUs come from the command itself.
_occplan() {
    local word=${COMP_WORDS[COMP_CWORD]} program=${COMP_WORDS[0]} choices=
    # After --, the words are another program's.
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]] && return
    case ${COMP_WORDS[COMP_CWORD - 1]} in
    --gpu) choices=$("$program" gpus | awk '/^  [a-z0-9]/ { print $1 }') ;;
    --format) choices='text json markdown html' ;;
    --style) choices='triton wmma cutlass2 cutlass3' ;;
    --dtype | --b-dtype | --out-dtype) choices='fp16 bf16 tf32 fp32 fp8 int8' ;;
    --accumulate) choices='fp16 fp32 int32' ;;
    --layout) choices='rr rc cr cc' ;;
    --loads) choices='pointer tma' ;;
    --cache) choices='warm cold' ;;
    --schedule) choices='cooperative pingpong' ;;
    --cluster-policy) choices='spread balance' ;;
    --workload) choices='idle fp32 tensor l2-read l2-write spill matmul all' ;;
    *)
        local command=plan
        [[ $COMP_CWORD -gt 1 && ${COMP_WORDS[1]} != -* ]] && command=${COMP_WORDS[1]}
        if [[ $word == -* ]]; then
            choices=$("$program" "$command" --help 2>/dev/null | awk '/^  --/ { print $1 }')
        elif [[ $COMP_CWORD -eq 1 ]]; then
            choices=$("$program" --help | awk '/^Commands/, /^$/ { if (/^  /) print $1 }')
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _occplan occplan
