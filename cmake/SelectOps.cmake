# tfc_select_ops(OUT): the ops that a trimmed build holds, from TFC_OPS, or nothing for a full build. The linker drops
# the code of all others.

# "ADDED: USED..." adds the first ops when any of the others is used, or has been added above. A fusion whose op is
# absent holds back, so a gap among the fused ops costs only speed.
set(tfc_op_companions
    "Conv2D FusedBatchNormV3: _FusedConv2D"
    "MatMul: _FusedMatMul"
    "BiasAdd Elu LeakyRelu Relu Relu6 Sigmoid Tanh: _FusedConv2D _FusedMatMul"
    "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Elu Exp Expm1 Floor Inv Log Log1p Neg: _UnaryOpsComposition"
    "Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sin Sinh Sqrt Square Tan Tanh: _UnaryOpsComposition"
    "AsString StringToHashBucketFast: _TensorToHashBucketFast"
    "ToBool: If StatelessIf While StatelessWhile"
    "AddV2 _InRange: For"
    "Shape: VariableShape"
    "Gather: ResourceGather"
    "GatherNd: ResourceGatherNd"
    "_Conv _ConvChain Mul Reshape: Conv Conv2D Conv3D DepthwiseConv2dNative"
    "_DepthwiseConv: DepthwiseConv2dNative"
    "_TransposedConv: Conv2DBackpropInput Conv3DBackpropInputV2"
    "_Product Reshape: MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 Einsum"
    "EnsureShape: TensorListStack"
    "_Swish: Sigmoid"
    "_HardSigmoid _HardSwish: Relu6 Minimum ClipByValue"
    "_Gelu _GeluTanh: Erf Erfc Tanh"
    "_LayerNorm Reshape: Mean FusedBatchNormV3"
    "_ScaledSoftmax: Softmax"
    "Mul Square: Pow")

# What any plan may hold.
set(tfc_essential_ops
    Const ControlTrigger Identity NoOp Placeholder _Arguments _Branch _Chain _Handle _Loop _Merge _ReadRef _Results)

function(tfc_read_op_list out)
    set(text "${TFC_OPS}")
    cmake_path(ABSOLUTE_PATH text BASE_DIRECTORY ${CMAKE_SOURCE_DIR} OUTPUT_VARIABLE file)
    if(EXISTS "${file}")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
        file(STRINGS "${file}" text ENCODING UTF-8) # A byte order mark overrides the encoding.
    endif()
    string(REGEX MATCHALL "[^ \t\r\n,;]+" names "${text}")
    if(NOT names)
        message(FATAL_ERROR "TFC_OPS names no ops: ${TFC_OPS}")
    endif()
    file(READ ${PROJECT_SOURCE_DIR}/src/ir/signatures.txt signatures)
    foreach(name IN LISTS names)
        string(FIND "\n${signatures}" "\n${name}(" place)
        if(place EQUAL -1)
            message(FATAL_ERROR "TFC_OPS: '${name}' is neither one of TensorFlow's ops nor a file")
        endif()
    endforeach()
    set(${out} ${names} PARENT_SCOPE)
endfunction()

function(tfc_select_ops out)
    set(${out} "" PARENT_SCOPE)
    if(TFC_OPS STREQUAL "")
        return()
    endif()
    tfc_read_op_list(listed)
    set(ops ${listed} ${tfc_essential_ops})
    foreach(rule IN LISTS tfc_op_companions)
        string(REGEX MATCH "(.*): (.*)" rule "${rule}")
        string(REPLACE " " ";" added "${CMAKE_MATCH_1}")
        string(REPLACE " " ";" used "${CMAKE_MATCH_2}")
        foreach(name IN LISTS used)
            if(name IN_LIST ops)
                list(APPEND ops ${added})
            endif()
        endforeach()
    endforeach()
    list(REMOVE_DUPLICATES ops)
    set(${out} ${ops} PARENT_SCOPE)
endfunction()
