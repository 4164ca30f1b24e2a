// A stable radix sort of keys, each with a value. Every pass sorts by one digit of the key, from
// the least significant up. The keys are cut into tiles, one for each work group, and a pass is:
//
//   sort_count     counts how often each digit occurs in each tile
//   a scan         turns the counts into the place where each tile's keys with each digit go
//   sort_scatter   moves the keys and values there
//
// Written straight to their places, neighbouring keys would land far apart. So a group first
// sorts its tile in local memory, and then writes runs of neighbours (Satish, Harris and Garland,
// "Designing Efficient Sorting Algorithms for Manycore GPUs", 2009). That local sort gives each
// work item counters of its own, so that it needs no atomics (Zagha and Blelloch, "Radix Sort for
// Vector Multiprocessors", 1991).
//
// Defined by the host:
//   GROUP       the work-group size
//   KEY_BITS    32 or 64
//   DIGIT_BITS  the most bits that a pass sorts by
//   PER_ITEM    the keys of one work item, 15. A count of them fits in four bits. It is also odd,
//               so items that read local memory at this stride use different banks.
//
// It follows group_scan.cl, with SCAN_LANES = 1.

#if KEY_BITS == 64
typedef ulong Key;
#else
typedef uint Key;
#endif

#define TILE (GROUP * PER_ITEM)
// A round of the local sort orders the tile by this many bits of the digit.
#define ROUND_BITS 4
#define BUCKETS (1 << ROUND_BITS)

// A group's local memory. It first holds the local sort, then the keys, then the values.
typedef union {
    struct {
        uint entries[TILE];
        uint counters[BUCKETS * GROUP + BUCKETS * GROUP / 32];
    } sort;
    Key keys[TILE];
    uint values[TILE];
} Scratch;

uint digit_of(Key key, uint shift, uint bits) {
    return (uint)(key >> shift) & ((1u << bits) - 1u);
}

// The local sort moves entries in place of keys: a key's digit, and its index within the tile.
uint make_entry(uint digit, uint index) {
    return digit << 16 | index;
}

uint entry_digit(uint entry) {
    return entry >> 16;
}

uint entry_index(uint entry) {
    return entry & 0xffffu;
}

// The index within a tile of this item's k-th key, when neighbouring items take neighbouring
// keys. Global memory is always read and written in this order, which a GPU coalesces.
uint striped(uint k) {
    return k * GROUP + get_local_id(0);
}

// The counts are stored digit by digit, so that their scan puts every tile's 0s before any 1s.
uint count_index(uint digit) {
    return digit * get_num_groups(0) + get_group_id(0);
}

// Local memory has up to 32 banks, which serve one item at a time. Leaving a gap after every 32
// counters spreads the items over the banks when they read at a stride of BUCKETS.
uint padded(uint counter) {
    return counter + counter / 32;
}

// Loads the digits of this item's keys. Places past the last key get the highest digit, so that a
// stable sort leaves them at the end of the tile.
void load_digits(uint *digits, global const Key *tile_keys, uint size, uint shift, uint bits) {
#pragma unroll
    for (uint k = 0; k < PER_ITEM; k++) {
        Key key = striped(k) < size ? tile_keys[striped(k)] : ~(Key)0;
        digits[k] = digit_of(key, shift, bits);
    }
}

kernel void sort_count(uint count, uint shift, uint bits, global const Key *keys,
                       global uint *counts) {
    local uint histogram[1 << DIGIT_BITS];
    uint item = get_local_id(0), first = get_group_id(0) * TILE;
    uint size = min(count - first, (uint)TILE);
    uint digits[PER_ITEM];
    load_digits(digits, keys + first, size, shift, bits);
    for (uint digit = item; digit < 1u << bits; digit += GROUP) histogram[digit] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint k = 0; k < PER_ITEM; k++) {
        if (striped(k) < size) atomic_inc(&histogram[digits[k]]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint digit = item; digit < 1u << bits; digit += GROUP)
        counts[count_index(digit)] = histogram[digit];
}

uint bucket_of(uint entry, uint shift) {
    return (entry_digit(entry) >> shift) % BUCKETS;
}

// One round of the local sort: a stable counting sort of the entries by ROUND_BITS of their digit.
void sort_entries(local uint *entries, uint shift, local uint *counters, local uint *sums) {
    uint item = get_local_id(0);

    // Each item takes a run of entries, and counts how many fall in each bucket. Its 16 counts
    // are packed in one number, four bits each, which keeps them in registers.
    uint mine[PER_ITEM];
    ulong tally = 0;
#pragma unroll
    for (uint k = 0; k < PER_ITEM; k++) {
        mine[k] = entries[item * PER_ITEM + k];
        tally += 1ul << 4 * bucket_of(mine[k], shift);
    }
#pragma unroll
    for (uint bucket = 0; bucket < BUCKETS; bucket++)
        counters[padded(bucket * GROUP + item)] = (uint)(tally >> 4 * bucket) & 15u;
    barrier(CLK_LOCAL_MEM_FENCE);

    // The counters are in the order that the entries must take: by bucket, then by item. So their
    // scan is the place where each item's entries start in each bucket.
    local uint *run = counters + padded(item * BUCKETS);
    uint total = 0;
#pragma unroll
    for (uint i = 0; i < BUCKETS; i++) total += run[i];
    uint start = sum_before(total, sums);
#pragma unroll
    for (uint i = 0; i < BUCKETS; i++) {
        uint counted = run[i];
        run[i] = start;
        start += counted;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Counting again tells each entry how many of this item's come before it in its bucket.
    tally = 0;
#pragma unroll
    for (uint k = 0; k < PER_ITEM; k++) {
        uint bucket = bucket_of(mine[k], shift);
        uint earlier = (uint)(tally >> 4 * bucket) & 15u;
        entries[counters[padded(bucket * GROUP + item)] + earlier] = mine[k];
        tally += 1ul << 4 * bucket;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// `starts` is the scan of the counts from `sort_count`.
kernel void sort_scatter(uint count, uint shift, uint bits, global const Key *restrict keys,
                         global const uint *restrict values, global const uint *restrict starts,
                         global Key *restrict sorted_keys, global uint *restrict sorted_values) {
    local Scratch scratch;
    local uint sums[GROUP];
    // For each digit, what to add to a key's rank in the sorted tile to get its place in the output.
    local uint offsets[1 << DIGIT_BITS];
    uint item = get_local_id(0), first = get_group_id(0) * TILE;
    uint size = min(count - first, (uint)TILE);
    local uint *entries = scratch.sort.entries;

    uint digits[PER_ITEM];
    load_digits(digits, keys + first, size, shift, bits);
    for (uint digit = item; digit < 1u << bits; digit += GROUP)
        offsets[digit] = starts[count_index(digit)];
#pragma unroll
    for (uint k = 0; k < PER_ITEM; k++) entries[striped(k)] = make_entry(digits[k], striped(k));
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint done = 0; done < bits; done += ROUND_BITS)
        sort_entries(entries, done, scratch.sort.counters, sums);

    // From here on, an item is in charge of some ranks of the sorted tile. The first key with each
    // digit goes to that digit's start.
    uint sorted[PER_ITEM];
#pragma unroll
    for (uint k = 0; k < PER_ITEM; k++) {
        uint rank = striped(k);
        sorted[k] = entries[rank];
        uint digit = entry_digit(sorted[k]);
        if (rank == 0 || digit != entry_digit(entries[rank - 1])) offsets[digit] -= rank;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // The keys go through local memory, so that both reading and writing them is coalesced. This
    // second read usually comes from the cache, and saves holding them in registers until now.
#pragma unroll
    for (uint k = 0; k < PER_ITEM; k++)
        scratch.keys[striped(k)] = keys[first + min(striped(k), size - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint k = 0; k < PER_ITEM; k++) {
        uint place = offsets[entry_digit(sorted[k])] + striped(k);
        if (striped(k) < size) sorted_keys[place] = scratch.keys[entry_index(sorted[k])];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // The values follow in the same way.
#pragma unroll
    for (uint k = 0; k < PER_ITEM; k++)
        scratch.values[striped(k)] = values[first + min(striped(k), size - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint k = 0; k < PER_ITEM; k++) {
        uint place = offsets[entry_digit(sorted[k])] + striped(k);
        if (striped(k) < size) sorted_values[place] = scratch.values[entry_index(sorted[k])];
    }
}
