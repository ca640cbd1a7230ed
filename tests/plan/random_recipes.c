#include "random_recipes.h"

#include "random_choices.h"

#define UNIT_STRIDES "strides=[1,1,1,1] "

/* The mean m# and the variance q# of the last axis of $a. */
#define MOMENTS                                                                                                        \
    "m# = Mean keep_dims=true $a [3]; s# = StopGradient m#; d# = SquaredDifference $a s#;"                             \
    "q# = Mean keep_dims=true d# [3];"

/* The softmax of t#, under the given name. */
#define SOFTMAX(name)                                                                                                  \
    "m# = Max keep_dims=true t# 3; d# = Sub t# m#; e# = Exp d#; s# = Sum keep_dims=true e# 3;" name " = RealDiv e# s#"

#define BATCH_NORM "v# = FusedBatchNormV3 is_training=false epsilon=0.001 $a $0 $1 $2 $3"
#define BATCH_NORM_MEANING                                                                                             \
    "e# = AddV2 $3 0.001; r# = Rsqrt e#; k# = Mul r# $0; d# = Sub $a $2; n# = Mul d# k#; v#_means = AddV2 n# $1"

/* The weight $0 as k#, after it has been rounded to a type. */
#define ROUNDED_FILTER(type) "h# = Cast DstT=" type " $0; k# = Cast DstT=f32 h#;"

/* The 130 columns of levels l#, as Keras unpacks them. */
#define NIBBLE(name, source)                                                                                           \
    "m" name " = BitwiseAnd " source " i8[]{15}; x" name " = BitwiseXor m" name " i8[]{8};" name " = Sub x" name       \
    " i8[]{8};"
#define NIBBLES                                                                                                        \
    "t# = Transpose i8[$C,65]{120,-15,44} [1,0]; r# = RightShift t# i8[]{4};" NIBBLE("lo#", "t#")                      \
        NIBBLE("hi#", "r#") "p# = Pack axis=1 (lo# hi#); s# = Reshape p# [130,$C]; c# = StridedSlice ellipsis_mask=2 " \
                            "s# [0,0] [130,0] [1,1];"                                                                  \
                            "n# = Transpose c# [1,0]; l# = Cast DstT=f32 n#;"

const recipe recipes[] = {
    /* Products and convolutions. */
    {LAYER, "v# = Conv2D " UNIT_STRIDES "padding=SAME $a $0", {"[3,3,$C,$C]"}},
    {LAYER, "v# = Conv2D " UNIT_STRIDES "padding=VALID $a $0", {"[3,3,$C,32]"}},
    {LAYER, "v# = Conv2D " UNIT_STRIDES "padding=SAME $a $0", {"[3,3,$C,2]"}},
    {LAYER, "v# = Conv2D " UNIT_STRIDES "padding=VALID $a $0", {"[1,1,$C,20]"}},
    {LAYER, "v# = Conv2D strides=[1,2,2,1] padding=SAME $a $0", {"[3,3,$C,8]"}},
    {LAYER, "v# = Conv2D " UNIT_STRIDES "dilations=[1,1,2,1] padding=SAME $a $0", {"[1,3,$C,4]"}},
    {LAYER,
     "x# = Conv2D " UNIT_STRIDES "padding=SAME $a $1; y# = Tile x# [1,2,4,1];"
     "v# = Conv2D " UNIT_STRIDES "padding=SAME y# $0",
     {"[1,5,32,48]", "[1,1,$C,32]"}},
    {LAYER, "t# = Pad $a [[0,0],[0,1],[2,0],[0,0]]; v# = Conv2D " UNIT_STRIDES "padding=VALID t# $0", {"[2,3,$C,6]"}},
    {LAYER, "t# = Mul $a $1; v# = Conv2D " UNIT_STRIDES "padding=SAME t# $0", {"[1,1,$C,$C]", "[1,1,1,$C]"}},
    {LAYER, "v# = DepthwiseConv2dNative " UNIT_STRIDES "padding=SAME $a $0", {"[3,3,$C,1]"}},
    {LAYER, "v# = BatchMatMulV2 $a $0", {"[$C,6]"}},
    {LAYER, "v# = Einsum equation=\"abcd,ed->abce\" ($a $0)", {"[$C,$C]"}},
    {LAYER, "s# = Shape $a; t# = Reshape $a [-1,$C]; x# = MatMul t# $0; v# = Reshape x# s#", {"[$C,$C]"}},
    {LAYER, "t# = Tanh $b; x# = Transpose t# [0,1,3,2]; y# = BatchMatMulV2 $a x#; v# = BatchMatMulV2 y# t#"},
    {STRUCTURE, "q# = Tanh $a; k# = Tanh $b; z# = BatchMatMulV2 adj_y=true q# k#; t# = Mul z# 0.5;" SOFTMAX(
                    "p#") ";"
                          "v# = BatchMatMulV2 p# $b"},
    {STRUCTURE,
     "q# = Tanh $a; z# = Einsum equation=\"btnh,bsnh->bnts\" (q# q#); l# = Shape z#; o# = Fill l# 1.0;"
     "g# = Cumsum o# 2; j# = Cumsum o# 3; k# = Sub j# g#; r# = Relu k#; y# = Mul r# -1e9; t# = AddV2 z# y#;" SOFTMAX(
         "p#") ";"
               "v# = Einsum equation=\"bnts,bsnh->btnh\" (p# $a)"},

    /* Layers in other types. */
    {LAYER, ROUNDED_FILTER("f16") "v# = BatchMatMulV2 $a k#", {"[$C,70]"}},
    {LAYER, ROUNDED_FILTER("f16") "v# = Conv2D " UNIT_STRIDES "padding=SAME $a k#", {"[3,3,$C,20]"}},
    {LAYER,
     ROUNDED_FILTER("bf16") "t# = Sign $a; b# = Cast DstT=bf16 t#; x# = Cast DstT=f32 b#;"
                            "v# = Conv2D strides=[1,2,1,1] padding=SAME x# k#",
     {"[2,3,$C,18]"},
     "v#_means = Conv2D strides=[1,2,1,1] padding=SAME t# k#"},
    {LAYER,
     "x# = Cast DstT=f64 $a; k# = Cast DstT=f64 $0; b# = Cast DstT=f64 $1; t# = BatchMatMulV2 x# k#;"
     "s# = AddV2 t# b#; r# = Relu s#; d# = Sub x# r#; y# = Tanh d#; v# = Cast DstT=f32 y#",
     {"[$C,$C]", "[$C]"},
     "l# = BatchMatMulV2 $a $0; m# = AddV2 l# $1; n# = Relu m#; o# = Sub $a n#; v#_means = Tanh o#"},
    {LAYER,
     "t# = Tanh $a; x# = Cast DstT=f64 t#; p# = Softplus x#;"
     "s# = Sigmoid x#; y# = Mul p# s#; v# = Cast DstT=f32 y#",
     {NULL},
     "e# = Exp t#; n# = AddV2 e# 1.0; l# = Log n#; m# = Sigmoid t#; v#_means = Mul l# m#"},
    {LAYER,
     NIBBLES "g# = Cast DstT=i32 f32[$C]{0,0,0,1,1}; scale# = GatherV2 $0 g# 0; z# = GatherV2 $1 g# 0;"
             "d# = Sub l# z#; k# = Mul d# scale#; v# = BatchMatMulV2 $a k#",
     {"[2,130]", "[2,130]{-8~7}"},
     "l#_means = Identity f32[$C,130]{-8,7,1,-1,-4,2}"},
    {LAYER, "l# = Cast DstT=f32 i8[$C,130]{-128~127}; k# = RealDiv l# $0; v# = BatchMatMulV2 $a k#", {"[130]{20~90}"}},
    {LAYER,
     "t# = Sign $a; x# = Cast DstT=i8 t#; n# = Const dtype=i8 value=i8[$C,20]{-128~127};"
     "p# = BatchMatMulV3 Tout=i32 x# n#; s# = Cast DstT=f32 p#; y# = Mul t# 0.0; z# = Sum keep_dims=true y# 3; v# = "
     "AddV2 s# z#",
     .meaning = "k# = Cast DstT=f32 n#; v#_means = BatchMatMulV2 t# k#"},

    /* Layers whose results are exact for masks and small integers, if each step is done as it is written. */
    {LAYER,
     "t# = Conv2D " UNIT_STRIDES "padding=SAME $a $0; x# = RealDiv t# $1; v# = Floor x#",
     {"[3,3,$C,8]{1}", "[]{7}"}},
    {LAYER, "t# = BatchMatMulV2 $a $0; x# = Sub 1.0 t#; v# = AddV2 x# 1e-8", {"[$C,3]{1,-1}"}},
    {LAYER,
     "t# = BatchMatMulV2 $a $0; x# = Sub t# $1; v# = RealDiv x# $2",
     {"[$C,3]{1,-1}", "[3]{1,2,3}", "[3]{1e-3~1e-2}"}},

    /* Arithmetic. */
    {ELEMENTWISE, "v# = AddV2 $a $b"},
    {ELEMENTWISE, "v# = Sub $a $b"},
    {ELEMENTWISE, "t# = Tanh $b; v# = Mul $a t#"},
    {ELEMENTWISE, "v# = Maximum $a $b"},
    {ELEMENTWISE, "v# = AddN ($a $b $a)"},
    {ELEMENTWISE, "v# = BiasAdd $a $0", {"[$C]"}},
    {ELEMENTWISE, "v# = AddV2 $a $0", {"[1,1,1,$C]"}},
    {ELEMENTWISE, "v# = AddV2 $0 $a", {"[]"}},
    {ELEMENTWISE, "v# = Sub $a $0", {"[$C]"}},
    {ELEMENTWISE, "v# = Sub $0 $a", {"[]"}},
    {ELEMENTWISE, "v# = Mul $0 $a", {"[$C]"}},
    {ELEMENTWISE, "v# = Mul $a $0", {"[]"}},
    {ELEMENTWISE, "v# = RealDiv $a $0", {"[]"}},
    {ELEMENTWISE, "t# = RealDiv $a $0; v# = Floor t#", {"[$C]{9,3,7}"}},
    {ELEMENTWISE, "t# = Sub 1.0 $a; v# = AddV2 t# 1e-8"},
    {ELEMENTWISE, "t# = Mul $a 1.0; v# = AddV2 t# 0.0"},
    {ELEMENTWISE, "t# = Minimum $a $0; v# = Maximum t# -1.0", {"[]"}},
    {ELEMENTWISE, "t# = Exp $a; v# = Sub t# 1.0"},
    {ELEMENTWISE, "t# = Pow $a 2.0; x# = AddV2 t# 1.0; v# = Log x#"},
    {ELEMENTWISE, BATCH_NORM, {"[$C]{-2~2}", "[$C]", "[$C]", "[$C]{1~2}"}, BATCH_NORM_MEANING},
    {ELEMENTWISE, BATCH_NORM, {"[$C]{-2~2}", "[$C]{-2~2}", "[$C]{1e6}", "[$C]{1~2}"}, BATCH_NORM_MEANING},

    /* Activations. */
    {ELEMENTWISE, "v# = Relu $a"},
    {ELEMENTWISE, "v# = Relu6 $a"},
    {ELEMENTWISE, "v# = LeakyRelu alpha=0.25 $a", .meaning = "t# = Mul $a 0.25; v#_means = Maximum $a t#"},
    {ELEMENTWISE, "v# = Sigmoid $a"},
    {ELEMENTWISE, "t# = Sigmoid $a; v# = Mul $a t#"},
    {ELEMENTWISE, "t# = AddV2 $a 3.0; x# = Relu6 t#; y# = Mul x# 0.16666667; v# = Mul $a y#"},
    {ELEMENTWISE, "t# = Mul $a 0.70710678; x# = Erf t#; s# = AddV2 x# 1.0; y# = Mul $a 0.5; v# = Mul y# s#"},
    {ELEMENTWISE, "t# = Mul $a -0.70710678; x# = Erfc t#; y# = Mul $a 0.5; v# = Mul y# x#"},
    {ELEMENTWISE, "a# = Pow $a 3.0; d# = Mul a# 0.044715; s# = AddV2 $a d#; t# = Mul s# 0.79788456; x# = Tanh t#;"
                  "g# = AddV2 x# 1.0; y# = Mul $a 0.5; v# = Mul y# g#"},

    /* Normalisations and reductions. */
    {STRUCTURE, "t# = Mul $a $0; v# = Softmax t#", {"[]"}, SOFTMAX("v#_means")},
    {STRUCTURE, "x# = Sign $b; k# = Relu x#; y# = Mul k# -1e9; t# = AddV2 $a y#;" SOFTMAX("v#")},
    {STRUCTURE, "t# = Identity $a; x# = Softmax t#; v# = Log x#", .meaning = SOFTMAX("y#") "; v#_means = Log y#"},
    {STRUCTURE, MOMENTS "x# = AddV2 q# 0.5; r# = Sqrt x#; a# = Sub $a m#; v# = RealDiv a# r#"},
    {STRUCTURE,
     MOMENTS "x# = AddV2 q# 1e-5; r# = Rsqrt x#; k# = Mul r# $0; y# = Mul $a k#; n# = Mul m# k#; o# = Sub $1 n#;"
             "v# = AddV2 y# o#",
     {"[$C]", "[$C]"}},
    {STRUCTURE,
     "m# = Mean keep_dims=true $a [1,2]; d# = SquaredDifference $a m#; q# = Mean keep_dims=true d# [1,2];"
     "x# = AddV2 q# 1e-3; r# = Rsqrt x#; a# = Sub $a m#; n# = Mul a# r#; y# = Mul n# $0; v# = AddV2 y# $1",
     {"[$C]", "[$C]"}},
    {STRUCTURE, "m# = Mean keep_dims=true $a [1,3]; d# = SquaredDifference $a m#; q# = Mean keep_dims=true d# [1,3];"
                "x# = AddV2 q# 0.5; r# = Sqrt x#; a# = Sub $a m#; n# = RealDiv a# r#; v# = Tanh n#"},
    {STRUCTURE,
     "z# = Shape $a; l# = Slice z# [0] [3]; n# = Prod l# 0; h# = Pack (1 n# $C 1); image# = Reshape $a h#; a# = Pack "
     "(n#);"
     "g# = Fill a# 1.0; o# = Fill a# 0.0; norm# = FusedBatchNormV3 epsilon=0.001 data_format=NCHW image# g# o# f32[0] "
     "f32[0];"
     "t# = Reshape norm# z#; x# = Mul t# $0; v# = AddV2 x# $1",
     {"[$C]", "[$C]"},
     MOMENTS "e# = AddV2 q# 0.001; r# = Rsqrt e#; j# = Sub $a m#; k# = Mul j# r#; y# = Mul k# $0;"
             "v#_means = AddV2 y# $1"},
    {STRUCTURE,
     "d# = Mul $a $a; q# = Mean keep_dims=true d# [3]; x# = AddV2 q# 1e-6; r# = Rsqrt x#; n# = Mul $a r#; v# = Mul n# "
     "$0",
     {"[$C]"}},
    {STRUCTURE,
     "h# = Split num_split=2 3 $a; n# = Neg h#:1; t# = ConcatV2 (n# h#) 3; x# = Mul $a $0; y# = Mul t# $1;"
     "v# = AddV2 x# y#",
     {"[$C]", "[$C]"}},
    {STRUCTURE,
     "n# = Neg $a; t# = Pack ($a n#); w# = Unpack num=2 t#; x# = ConcatV2 (w# n#) 2; y# = ConcatV2 (w#:1 $a) 2;"
     "p# = Pack (x# y#); s# = Sum p# 0; v# = Sub s# y#",
     .meaning = "k# = ConcatV2 ($a n#) 2; l# = ConcatV2 (n# $a) 2; m# = AddV2 k# l#; v#_means = Sub m# l#"},
    {STRUCTURE,
     "e# = Gather $0 begin; s# = Sum e# 0; t# = AddV2 $a s#; v# = BatchMatMulV2 adj_y=true t# $0",
     {"[70,$C]"},
     "k# = Slice $0 [0,0] [1,-1]; l# = AddN (k# k# k# k#); m# = AddV2 $a l#; v#_means = BatchMatMulV2 adj_y=true m# "
     "$0"},
    {STRUCTURE, "n# = Neg $a; t# = While cond=@more body=@shift (2 $a n#); v# = Identity t#:1",
     .meaning = "x# = Tanh n#; d# = Sub $a x#; v#_means = Sub d# x#"},
    {STRUCTURE, "v# = MaxPool ksize=[1,2,2,1] " UNIT_STRIDES "padding=SAME $a"},
    {STRUCTURE, "v# = Mean keep_dims=true $a [1,2]"},
    {STRUCTURE, "v# = Cumsum $a 2"},

    /* Moves, and shapes that the graph computes. */
    {STRUCTURE, "v# = Transpose $a [0,2,1,3]"},
    {STRUCTURE, "v# = Transpose $a [0,1,3,2]"},
    {STRUCTURE, "t# = ConcatV2 ($a $b) 3; x# = Split num_split=2 3 t#; v# = Sub x# x#:1"},
    {STRUCTURE, "t# = ConcatV2 ($a $b) 0; x# = Split num_split=2 0 t#; v# = Identity x#:1"},
    {STRUCTURE,
     "x# = Conv2D " UNIT_STRIDES "padding=SAME $a $0; y# = Conv2D " UNIT_STRIDES "padding=SAME $a $1;"
     "t# = ConcatV2 (x# y#) 3; m# = Mul t# $2; v# = Relu m#",
     {"[1,1,$C,3]", "[1,1,$C,17]", "[20]"}},
    {STRUCTURE, "v# = StridedSlice end_mask=1 $a [1] [0] [1]"},
    {STRUCTURE, "v# = StridedSlice begin_mask=1 end_mask=1 $a [0,0] [0,1] [1,1]"},
    {STRUCTURE, "v# = StridedSlice begin_mask=7 end_mask=7 $a [0,0,0] [0,0,0] [1,2,2]"},
    {LAYER, "v# = Conv2D strides=[1,2,2,1] padding=VALID $a $0", {"[1,1,$C,$C]"}},
    {STRUCTURE, "t# = Slice $a begin [-1,1,-1,-1]; v# = AddV2 t# $a"},
    {STRUCTURE, "s# = Shape $a; n# = StridedSlice shrink_axis_mask=1 s# [0] [1] [1]; l# = Slice s# [1] [2];"
                "a# = Prod l# 0; h# = Pack (n# 1 a# $C); v# = Reshape $a h#"},
    {STRUCTURE, "s# = Shape $a; n# = StridedSlice shrink_axis_mask=1 s# [2] [3] [1]; r# = Range 0 n# 1;"
                "a# = Cast DstT=f32 r#; t# = ExpandDims a# 1; v# = AddV2 $a t#"},
    {STRUCTURE,
     "s# = Shape $a; n# = StridedSlice shrink_axis_mask=1 s# [0] [1] [1]; h# = Pack (n# 1 1 1); t# = Tile $0 h#;"
     "v# = Mul $a t#",
     {"[1,1,1,$C]"}},
    {STRUCTURE, "s# = Shape $b; t# = Fill s# 1.0; v# = Mul $a t#"},

    /* Control flow and state. */
    {STRUCTURE, "v# = Identity $a ^$b"},
    {STRUCTURE, "t# = CheckNumerics message=m $0; v# = Mul $a t#", {"[$C]"}, "v#_means = Mul $a $0"},
    {STRUCTURE, "s# = Switch $a p; t# = Relu s#; x# = Neg s#:1; y# = Mul x# $a; v# = Merge (t# y#)",
     .meaning = "r# = Relu $a; n# = Neg $a; m# = Mul n# $a; v#_means = SelectV2 p m# r#"},
    {STRUCTURE, "s# = Switch $a true; t# = Relu s#; v# = Merge (t# s#:1)", .meaning = "v#_means = Identity $a"},
    {STRUCTURE, "t# = If then_branch=@mix else_branch=@first Tout=[f32] p ($a $a); s# = Shape $a; v# = Reshape t# s#",
     .meaning = "g# = Sigmoid $a; m# = Mul g# $a; v#_means = SelectV2 p m# $a"},
    {STRUCTURE, "n# = Neg $a; t# = While cond=@more body=@swap (2 $a n#); v# = AddV2 t#:1 t#:2",
     .meaning = "d# = Sub $a n#; x# = Tanh d#; e# = Sub x# $a; y# = Tanh e#; v#_means = AddV2 y# x#"},
    {STRUCTURE,
     "s# = Shape $a; n# = StridedSlice shrink_axis_mask=1 s# [0] [1] [1]; d# = Slice s# [1] [2]; a# = Prod d# 0;"
     "h# = Pack (n# a# $C); x# = Reshape $a h#; l# = TensorListFromTensor x# [-1,$C];"
     "o# = TensorListReserve element_dtype=f32 [-1,$C] n#; y# = While cond=@rows_left body=@project_row (n# l# o# $0);"
     "e# = Pack (a# $C); t# = TensorListStack element_dtype=f32 y#:2 e#; v# = Reshape t# s#",
     {"[$C,$C]{-0.3~0.3}"},
     "v#_means = BatchMatMulV2 $a $0"},
    {STRUCTURE,
     "h# = VarHandleOp dtype=f32 shape=<*> shared_name=h#; s# = AssignVariableOp h# $a;"
     "t# = AssignAddVariableOp h# $a ^s#; r# = ReadVariableOp dtype=f32 h# ^t#; d# = Shape $a; v# = Reshape r# d#",
     .meaning = "v#_means = AddV2 $a $a"},
};

const int recipe_count = COUNT_OF(recipes);
