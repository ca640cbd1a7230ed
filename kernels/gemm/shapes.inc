/* Template: tiles_N, a function for each height of the tiles that are N = TILE_VECTORS vectors wide. */
#define SHAPE(name) ISA_JOIN(name, TILE_VECTORS)

static void SHAPE(tiles_1_by)(pass *p, size_t begin, size_t end) {
    run_tiles(1, TILE_VECTORS, p, begin, end);
}

static void SHAPE(tiles_2_by)(pass *p, size_t begin, size_t end) {
    run_tiles(2, TILE_VECTORS, p, begin, end);
}

static void SHAPE(tiles_3_by)(pass *p, size_t begin, size_t end) {
    run_tiles(3, TILE_VECTORS, p, begin, end);
}

static void SHAPE(tiles_4_by)(pass *p, size_t begin, size_t end) {
    run_tiles(4, TILE_VECTORS, p, begin, end);
}

static void SHAPE(tiles_5_by)(pass *p, size_t begin, size_t end) {
    run_tiles(5, TILE_VECTORS, p, begin, end);
}

static void SHAPE(tiles_6_by)(pass *p, size_t begin, size_t end) {
    run_tiles(6, TILE_VECTORS, p, begin, end);
}

static void SHAPE(tiles_7_by)(pass *p, size_t begin, size_t end) {
    run_tiles(7, TILE_VECTORS, p, begin, end);
}

static void SHAPE(tiles_8_by)(pass *p, size_t begin, size_t end) {
    run_tiles(8, TILE_VECTORS, p, begin, end);
}

static tiles_fn *const SHAPE(tiles)[MAX_TILE_ROWS] = {
    SHAPE(tiles_1_by), SHAPE(tiles_2_by), SHAPE(tiles_3_by), SHAPE(tiles_4_by),
    SHAPE(tiles_5_by), SHAPE(tiles_6_by), SHAPE(tiles_7_by), SHAPE(tiles_8_by),
};

#undef SHAPE
#undef TILE_VECTORS
