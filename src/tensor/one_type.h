/* One round of each_type.h. */
#include TFC_TEMPLATE

#undef T
#undef TYPED
#undef T_DTYPE
#undef T_KIND
#undef T_BITS
#undef REAL_T
#undef WRAP_T
#undef MATH
#undef T_LOWEST
#undef T_HIGHEST
