// The exclusive scan, or prefix sum: sums[i] = values[0] + ... + values[i - 1], modulo 2^32.
//
// The values are cut into tiles, one for each work group. The method is reduce-then-scan (Merrill
// and Grimshaw, "Parallel Scan for Stream Architectures", 2009):
//
//   scan_sum_tiles   adds up each tile
//   scan_tile_sums   scans those totals, which gives the sum of everything before each tile
//   scan_tiles       scans each tile, starting from that sum
//
// The values are read twice. One pass would do if a group could wait for the one before it, but
// OpenCL does not promise that the other group ever runs while this one waits.
//
// Defined by the host:
//   GROUP  the work-group size
//
// It follows group_scan.cl, with SCAN_LANES = 4.

// A tile is four rows, and a row has one uint4 for each work item. So neighbouring items read
// neighbouring memory, which a GPU coalesces into a few wide transfers.
#define ROWS 4
#define TILE (ROWS * GROUP * 4)

// The index of this item's uint4 in one row of a tile.
uint vector_index(uint tile, uint row) {
    return (tile * ROWS + row) * GROUP + get_local_id(0);
}

// Loads this item's share of a tile. Values past `count` are taken as 0.
void load_rows(uint4 *rows, global const uint *values, uint count, uint tile) {
    if ((tile + 1) * TILE <= count) {
#pragma unroll
        for (uint row = 0; row < ROWS; row++)
            rows[row] = ((global const uint4 *)values)[vector_index(tile, row)];
    } else {
#pragma unroll
        for (uint row = 0; row < ROWS; row++) {
            uint i = 4 * vector_index(tile, row);
            rows[row].x = i < count ? values[i] : 0u;
            rows[row].y = i + 1 < count ? values[i + 1] : 0u;
            rows[row].z = i + 2 < count ? values[i + 2] : 0u;
            rows[row].w = i + 3 < count ? values[i + 3] : 0u;
        }
    }
}

// Stores this item's share of one row, except what is past `count`.
void store_row(uint4 four, global uint *values, uint count, uint tile, uint row) {
    uint i = 4 * vector_index(tile, row);
    if (i + 4 <= count) {
        ((global uint4 *)values)[i / 4] = four;
    } else {
        if (i < count) values[i] = four.x;
        if (i + 1 < count) values[i + 1] = four.y;
        if (i + 2 < count) values[i + 2] = four.z;
    }
}

uint sum_of_four(uint4 four) {
    return four.x + four.y + four.z + four.w;
}

uint4 scan_of_four(uint4 four) {
    return (uint4)(0u, four.x, four.x + four.y, four.x + four.y + four.z);
}

// The sum of this item's values in each row.
uint4 sum_rows(const uint4 *rows) {
    return (uint4)(sum_of_four(rows[0]), sum_of_four(rows[1]), sum_of_four(rows[2]),
                   sum_of_four(rows[3]));
}

// Stores the scan of a loaded tile, starting from `start`, and returns the tile's total.
uint scan_rows(const uint4 *rows, uint start, global uint *sums, uint count, uint tile,
               local uint4 *scratch) {
    // The group scans all four rows at once, one in each lane.
    uint4 earlier_in_row = sum_before(sum_rows(rows), scratch);
    uint4 row_totals = scratch[GROUP - 1];
    uint4 starts = start + scan_of_four(row_totals) + earlier_in_row;
    store_row(starts.x + scan_of_four(rows[0]), sums, count, tile, 0);
    store_row(starts.y + scan_of_four(rows[1]), sums, count, tile, 1);
    store_row(starts.z + scan_of_four(rows[2]), sums, count, tile, 2);
    store_row(starts.w + scan_of_four(rows[3]), sums, count, tile, 3);
    return sum_of_four(row_totals);
}

kernel void scan_sum_tiles(uint count, global const uint *values, global uint *tile_sums) {
    local uint sums[GROUP];
    uint item = get_local_id(0), tile = get_group_id(0);
    uint4 rows[ROWS];
    load_rows(rows, values, count, tile);
    sums[item] = sum_of_four(sum_rows(rows));
    // Each round adds the upper half of the remaining sums to the lower half.
    for (uint remaining = GROUP / 2; remaining > 0; remaining /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < remaining) sums[item] += sums[item + remaining];
    }
    if (item == 0) tile_sums[tile] = sums[0];
}

// Runs as a single group, which scans the totals in place, one tile of them after another.
kernel void scan_tile_sums(uint count, global uint *tile_sums) {
    local uint4 scratch[GROUP];
    uint start = 0;
    for (uint tile = 0; tile * TILE < count; tile++) {
        uint4 rows[ROWS];
        load_rows(rows, tile_sums, count, tile);
        start += scan_rows(rows, start, tile_sums, count, tile, scratch);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// `sums` may be `values`. If it is not, `clears` sets the values to 0, ready for counting again.
kernel void scan_tiles(uint count, global uint *values, global const uint *tile_starts,
                       global uint *sums, uint clears) {
    local uint4 scratch[GROUP];
    uint tile = get_group_id(0), start = tile_starts[tile];
    uint4 rows[ROWS];
    load_rows(rows, values, count, tile);
    if (clears) {
        // Most cells of a neighbour grid are empty, and need no write.
#pragma unroll
        for (uint row = 0; row < ROWS; row++) {
            uint4 four = rows[row];
            if (four.x | four.y | four.z | four.w) store_row((uint4)(0u), values, count, tile, row);
        }
    }
    scan_rows(rows, start, sums, count, tile, scratch);
}
