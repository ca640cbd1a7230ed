/* The layout of TF_TString and its functions. Compiled into clients, so the layout can never change. */
#ifndef TENSORFLOW_TSL_PLATFORM_CTSTRING_INTERNAL_H_
#define TENSORFLOW_TSL_PLATFORM_CTSTRING_INTERNAL_H_

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "libtfc supports little-endian targets only"
#endif

/* The low two bits of a string's first byte. Every size field holds `length << 2 | kind`. */
typedef enum TF_TString_Type {
    TF_TSTR_SMALL = 0,  /* The bytes lie in the element. All zeros is the empty string. */
    TF_TSTR_LARGE = 1,  /* The bytes lie in a block from malloc, which the element owns. */
    TF_TSTR_OFFSET = 2, /* The bytes lie at a distance from the element, which therefore cannot move. */
    TF_TSTR_VIEW = 3,   /* The bytes are borrowed. */
    TF_TSTR_TYPE_MASK = 3
} TF_TString_Type;

enum { TF_TString_SmallCapacity = 22 };

typedef struct TF_TString_Small {
    uint8_t size;
    char str[TF_TString_SmallCapacity + 1];
} TF_TString_Small;

typedef struct TF_TString_Large {
    size_t size;
    size_t cap; /* Not counting the final NUL. */
    char *ptr;
} TF_TString_Large;

typedef struct TF_TString_Offset {
    uint32_t size;
    uint32_t offset;
    uint32_t count;
} TF_TString_Offset;

typedef struct TF_TString_View {
    size_t size;
    const char *ptr;
} TF_TString_View;

typedef struct TF_TString_Raw {
    uint8_t raw[24];
} TF_TString_Raw;

typedef struct TF_TString {
    union {
        TF_TString_Small smll;
        TF_TString_Large large;
        TF_TString_Offset offset;
        TF_TString_View view;
        TF_TString_Raw raw;
    } u;
} TF_TString;

static inline size_t TF_TString_ToActualSizeT(size_t size) {
    return size >> 2;
}

static inline size_t TF_TString_ToInternalSizeT(size_t size, TF_TString_Type type) {
    return size << 2 | (size_t)type;
}

static inline TF_TString_Type TF_TString_GetType(const TF_TString *str) {
    return (TF_TString_Type)(str->u.raw.raw[0] & TF_TSTR_TYPE_MASK);
}

static inline size_t TF_TString_GetSize(const TF_TString *str) {
    const TF_TString_Type type = TF_TString_GetType(str);
    if (type == TF_TSTR_SMALL)
        return TF_TString_ToActualSizeT(str->u.smll.size);
    return TF_TString_ToActualSizeT(type == TF_TSTR_OFFSET ? str->u.offset.size : str->u.large.size);
}

/* How long the string can grow without allocating; 0 if it does not own its bytes. */
static inline size_t TF_TString_GetCapacity(const TF_TString *str) {
    const TF_TString_Type type = TF_TString_GetType(str);
    if (type == TF_TSTR_LARGE)
        return str->u.large.cap;
    return type == TF_TSTR_SMALL ? (size_t)TF_TString_SmallCapacity : 0;
}

static inline const char *TF_TString_GetDataPointer(const TF_TString *str) {
    const TF_TString_Type type = TF_TString_GetType(str);
    if (type == TF_TSTR_SMALL)
        return str->u.smll.str;
    if (type == TF_TSTR_OFFSET)
        return (const char *)str + str->u.offset.offset;
    return type == TF_TSTR_LARGE ? str->u.large.ptr : str->u.view.ptr;
}

static inline void TF_TString_Init(TF_TString *str) {
    memset(str, 0, sizeof *str);
}

/* Frees a large string and leaves it empty. The other kinds own nothing and stay as they are. */
static inline void TF_TString_Dealloc(TF_TString *str) {
    if (TF_TString_GetType(str) != TF_TSTR_LARGE)
        return;
    free(str->u.large.ptr);
    TF_TString_Init(str);
}

/* Makes room for new_cap bytes, if that is more than a small string holds. Without memory, nothing changes. */
static inline void TF_TString_Reserve(TF_TString *str, size_t new_cap) {
    if (new_cap <= TF_TString_SmallCapacity || new_cap <= TF_TString_GetCapacity(str) || new_cap > SIZE_MAX >> 2)
        return;
    const size_t size = TF_TString_GetSize(str);
    const size_t cap = (new_cap > size ? new_cap : size) | 15;
    const int owned = TF_TString_GetType(str) == TF_TSTR_LARGE;
    char *block = (char *)realloc(owned ? str->u.large.ptr : NULL, cap + 1);
    if (!block)
        return;
    if (!owned && size > 0)
        memcpy(block, TF_TString_GetDataPointer(str), size);
    block[size] = '\0';
    str->u.large.size = TF_TString_ToInternalSizeT(size, TF_TSTR_LARGE);
    str->u.large.cap = cap;
    str->u.large.ptr = block;
}

/* As TF_TString_Reserve, but at least doubles the capacity, so that repeated appends take linear time. */
static inline void TF_TString_ReserveAmortized(TF_TString *str, size_t new_cap) {
    const size_t cap = TF_TString_GetCapacity(str);
    if (new_cap > cap)
        TF_TString_Reserve(str, new_cap / 2 < cap ? 2 * cap : new_cap);
}

/* Sets the length, keeps the bytes that fit, and returns them, now owned and followed by a NUL. Without memory, returns
 * NULL and changes nothing. */
static inline char *TF_TString_ResizeUninitialized(TF_TString *str, size_t new_size) {
    if (new_size > TF_TString_SmallCapacity) {
        TF_TString_Reserve(str, new_size);
        if (TF_TString_GetType(str) != TF_TSTR_LARGE || str->u.large.cap < new_size)
            return NULL;
        str->u.large.size = TF_TString_ToInternalSizeT(new_size, TF_TSTR_LARGE);
        str->u.large.ptr[new_size] = '\0';
        return str->u.large.ptr;
    }
    const size_t old_size = TF_TString_GetSize(str);
    TF_TString resized;
    TF_TString_Init(&resized);
    resized.u.smll.size = (uint8_t)TF_TString_ToInternalSizeT(new_size, TF_TSTR_SMALL);
    if (old_size > 0)
        memcpy(resized.u.smll.str, TF_TString_GetDataPointer(str), old_size < new_size ? old_size : new_size);
    TF_TString_Dealloc(str);
    *str = resized;
    return str->u.smll.str;
}

/* As TF_TString_ResizeUninitialized, and fills any new bytes with c. */
static inline char *TF_TString_Resize(TF_TString *str, size_t new_size, char c) {
    const size_t old_size = TF_TString_GetSize(str);
    char *bytes = TF_TString_ResizeUninitialized(str, new_size);
    if (bytes && new_size > old_size)
        memset(bytes + old_size, c, new_size - old_size);
    return bytes;
}

/* Borrowed bytes are copied first. */
static inline char *TF_TString_GetMutableDataPointer(TF_TString *str) {
    if (TF_TString_GetType(str) == TF_TSTR_LARGE)
        return str->u.large.ptr;
    return TF_TString_ResizeUninitialized(str, TF_TString_GetSize(str));
}

/* Borrows src, which must outlive dst. */
static inline void TF_TString_AssignView(TF_TString *dst, const char *src, size_t size) {
    TF_TString_Dealloc(dst);
    dst->u.view.size = TF_TString_ToInternalSizeT(size, TF_TSTR_VIEW);
    dst->u.view.ptr = src;
}

static inline void TF_TString_Copy(TF_TString *dst, const char *src, size_t size) {
    char *bytes = TF_TString_ResizeUninitialized(dst, size);
    if (bytes && size > 0)
        memcpy(bytes, src, size);
}

/* src must not point into dst. */
static inline void TF_TString_AppendN(TF_TString *dst, const char *src, size_t size) {
    if (size == 0)
        return;
    const size_t old_size = TF_TString_GetSize(dst);
    TF_TString_ReserveAmortized(dst, old_size + size);
    char *bytes = TF_TString_ResizeUninitialized(dst, old_size + size);
    if (bytes)
        memcpy(bytes + old_size, src, size);
}

static inline void TF_TString_Append(TF_TString *dst, const TF_TString *src) {
    const size_t size = TF_TString_GetSize(src);
    TF_TString_ReserveAmortized(dst, TF_TString_GetSize(dst) + size); /* First, since src may be dst. */
    TF_TString_AppendN(dst, TF_TString_GetDataPointer(src), size);
}

/* Copies the bytes that src owns, and borrows those that it does not. */
static inline void TF_TString_Assign(TF_TString *dst, const TF_TString *src) {
    if (dst == src)
        return;
    if (TF_TString_GetCapacity(src) > 0)
        TF_TString_Copy(dst, TF_TString_GetDataPointer(src), TF_TString_GetSize(src));
    else
        TF_TString_AssignView(dst, TF_TString_GetDataPointer(src), TF_TString_GetSize(src));
}

/* As TF_TString_Assign, but a large src hands over its block and is left empty. */
static inline void TF_TString_Move(TF_TString *dst, TF_TString *src) {
    if (dst == src || TF_TString_GetType(src) != TF_TSTR_LARGE) {
        TF_TString_Assign(dst, src);
        return;
    }
    TF_TString_Dealloc(dst);
    *dst = *src;
    TF_TString_Init(src);
}

#endif
