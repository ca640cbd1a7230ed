#!/bin/sh
# The tfc command: its output, its messages and its exit codes.
set -eu
build=$(readlink -f "$1")
data=$(readlink -f "$(dirname "$0")/../data")
digits=$data/../../examples/digits
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# expect CODE WORDS ARGUMENT...: the words are on stdout, or on stderr if they start with "tfc: ".
expect() {
    want=$1 words=$2 got=0 stream=out
    shift 2
    "$build/tfc" "$@" >out 2>err || got=$?
    case $words in "tfc: "*) stream=err words=${words#tfc: } ;; esac
    if [ "$got" != "$want" ] || ! grep -qF -- "$words" $stream; then
        echo "tfc $*: want exit code $want and '$words', got $got:"
        cat out err
        exit 1
    fi
}

# echo_graph TYPE: writes TYPE.pbtxt, whose output is its input.
echo_graph() {
    echo "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_$1 } } }
          node { name: 'out/y' op: 'Identity' input: 'x' attr { key: 'T' value { type: DT_$1 } } }" >"$1.pbtxt"
}
for type in FLOAT BFLOAT16 COMPLEX64 INT8 UINT64 BOOL QUINT8 STRING; do echo_graph $type; done

expect 0 "Examples:" --help
expect 2 "tfc: no command 'frob'" frob
expect 2 "tfc: needs a model" show
expect 2 "tfc: no option --frob" show --frob
expect 2 "tfc: show does not take --steps" show --steps FLOAT.pbtxt
expect 2 "tfc: whole number" run -t 1.5 FLOAT.pbtxt 1
expect 1 "tfc: absent does not exist" show absent

expect 0 "MatrixDeterminant(input: T) -> (output: T)" ops DETERM
expect 0 '{"name": "Relu6", "definition": "Relu6(' ops --json relu6
expect 1 "tfc: no supported op" ops frob

expect 0 "x      float32[?]  serving_default_x:0" show "$data/counter"
expect 0 "25.7 KiB of variables" show "$digits/saved_model/"
expect 0 '"key": "image", "tensor": "image:0", "dtype": "float32", "shape": [null, 16, 16, 1]' show --json "$digits/frozen.pb"
expect 1 "tfc: {serve}, {serve,cpu}" show --tags gpu "$data/vocabulary"
expect 0 "n0 -> n1;" show --dot FLOAT.pbtxt
expect 0 "MaxPool" show --dot=plan "$digits/saved_model"

# A key that would end a string, and clear the screen.
mkdir odd
cat >odd/saved_model.pbtxt <<'END'
meta_graphs {
  graph_def { node { name: 'x' op: 'TPUCompilationResult' } }
  signature_def { key: 'a"\\\033[2J' value { outputs { key: 'y' value { name: 'x:0' dtype: DT_STRING } } } }
}
END
expect 0 'signature a"\\x1b[2J' show odd
expect 1 '"key": "a\"\\\u001b[2J", "missing_ops": ["TPUCompilationResult"]}], "ok": false' check --json odd
expect 1 "lacks TPUCompilationResult" check odd
mkdir unsigned
echo "meta_graphs { graph_def { node { name: 'x' op: 'NoOp' } } }" >unsigned/saved_model.pbtxt
expect 1 "signatures=f" check unsigned
expect 1 'input_signature.", "ok": false' check --json unsigned
expect 0 "look_up: ok" check "$data/vocabulary"
cp -r "$data/vocabulary" incomplete
rm incomplete/assets/words.txt
expect 1 "words.txt" check incomplete
echo "node { name: 'v' op: 'VarHandleOp' attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape {} } } }
      node { name: 'y' op: 'ReadVariableOp' input: 'v' attr { key: 'dtype' value { type: DT_FLOAT } } }" >empty.pbtxt
expect 1 "model.export" check empty.pbtxt
expect 1 "tfc: a checkpoint" check "$data/checkpoints/bundle.index"

expect 0 "[10.5, 20.5]" run "$data/counter" 'x=[1, 2]' bias=0.5
expect 0 '{"total": {"dtype": "float32", "shape": [], "values": 9}}' run --json "$data/counter" -s add -- -1
expect 0 "[101]" run "$data/vocabulary" one
expect 1 "tfc: input 'bias' was not given" run "$data/counter" 'x=[1]'
expect 2 "tfc: bias  float32[]" run "$data/counter" 'z=[1]'
expect 1 "tfc: --unconfined" run "$data/counter" -s read FLOAT.pbtxt
expect 0 "DT_FLOAT" run "$data/counter" -s read FLOAT.pbtxt --unconfined
expect 1 "tfc: memory limit of 1048576 bytes" bench "$digits/frozen.pb" --memory 1 --shape image=200,16,16,1
expect 0 "[101]" run "$data/vocabulary" one --memory 1

expect 0 '[0.1, "nan", "-inf", 16777216]' run --json FLOAT.pbtxt '[0.1,nan,-inf,16777217]'
expect 0 '"shape": [2, 0], "values": [[], []]' run --json FLOAT.pbtxt '[[],[]]'
expect 0 "18446744073709551615" run UINT64.pbtxt 18446744073709551615
expect 0 "[true, false]" run BOOL.pbtxt '[True,0]'
expect 0 "[200]" run QUINT8.pbtxt '[200]'
expect 0 '["a,b", "\udcff\u000a"]' run STRING.pbtxt '["a,b","\xff\n"]'
expect 0 '"a=007"' run STRING.pbtxt a=007
expect 0 "DT_BOOL" run STRING.pbtxt x=@BOOL.pbtxt
expect 1 "tfc: cannot hold" run INT8.pbtxt 200
expect 2 "tfc: whole number" run INT8.pbtxt 1.5
expect 2 "tfc: equal length" run FLOAT.pbtxt '[[1,2],[3]]'
expect 2 "tfc: nested alike" run FLOAT.pbtxt '[[1],2]'

for name in plain fortran_big_endian half; do
    expect 0 "[[1, 2, 3], [4, 5, 6]]" run --json FLOAT.pbtxt "$data/arrays/$name.npy"
done
for name in text text_fortran_big_endian bytes; do
    expect 0 '[["naïve", ""], ["語", "=1+1"]]' run --json STRING.pbtxt "$data/arrays/$name.npy"
done
expect 0 "[[[0, 1], [0, 2]" run --json COMPLEX64.pbtxt "$data/arrays/complex.npy"
expect 0 "tfc: converted float16 to int8" run INT8.pbtxt "$data/arrays/half.npy"
expect 1 "tfc: cannot be converted" run FLOAT.pbtxt "$data/arrays/complex.npy"
expect 1 "tfc: Python objects" run STRING.pbtxt "$data/arrays/objects.npy"
head -c 130 "$data/arrays/plain.npy" >short.npy
expect 1 "tfc: shorter than its header" run FLOAT.pbtxt short.npy

expect 0 "results/out_y.2.npy" run STRING.pbtxt "$data/arrays/bytes.npy" -o results -f out/y -f out/y
cmp results/out_y.npy "$data/arrays/text.npy"
expect 0 "tfc: converted bfloat16" run BFLOAT16.pbtxt '[[1,2,3],[4,5,6]]' -o results
cmp results/out_y.npy "$data/arrays/plain.npy"

expect 0 "image  float32[3,16,16,1]" bench "$digits/saved_model" --seconds 0 --shape 3,16,16,1 --steps --trace trace.json
grep -q '"ph": "X".*"name": "Softmax"' trace.json
expect 0 "of its norm in float32" bench "$data/layer" -s apply --seconds 0 --precision int8
expect 0 '"errors": {"y": {"elements": 64, ' bench "$data/layer" -s apply --seconds 0 --precision int16 --json
expect 2 "tfc: float32, int16 or int8, not 'int4'" run "$data/layer" --precision int4
expect 0 '"steps": [{"op": ' bench "$data/vocabulary" --seconds 0 --json
# Of three runs, only all of them make 90%.
grep -qE '"runs": 3, .*"p90": ([0-9.]+), "p99": \1, "max": \1\}' out

expect 0 "tfc: write @BOOL.pbtxt" run STRING.pbtxt BOOL.pbtxt
expect 1 "tfc: inputs 'bias', 'x' were not given" run "$data/counter"
expect 0 "4 B of variables" show "$data/training"

# Two keys for one tensor.
mkdir twice
long_name=block/block/block/block/block/block/block/block/block/y
cat >twice/saved_model.pbtxt <<END
meta_graphs {
  graph_def { $(sed "s|out/y|$long_name|; s/Identity/Neg/" FLOAT.pbtxt) }
  signature_def { key: 'f' value {
    inputs { key: 'a' value { name: 'x:0' dtype: DT_FLOAT } } inputs { key: 'b' value { name: 'x:0' dtype: DT_FLOAT } }
    outputs { key: 'y' value { name: '$long_name:0' dtype: DT_FLOAT } } } }
}
END
expect 0 "f: ok" check twice
expect 0 "-5" run twice a=5 b=5
expect 1 "tfc: different values" run twice a=5 b=6
expect 0 " .../block/" bench twice --seconds 0
