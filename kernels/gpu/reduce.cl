// The sum, minimum or maximum of an array of floats, or of float4s lane by lane.
//
//   reduce_tiles      each work group reduces one tile of the array
//   reduce_partials   a single group reduces the tiles' results
//
// Float addition is not associative, so a sum made with atomics changes from run to run. Here the
// order follows from the count and the work-group size alone, and every run gives the same bits.
//
// A sum also collects the rounding error of each addition, which makes it about as accurate as one
// made with twice the precision (Ogita, Rump and Oishi, "Accurate Sum and Dot Product", 2005).
//
// Defined by the host:
//   GROUP      the work-group size, a power of two
//   PER_ITEM   the float4s that one work item reads
//   LANES      1 for an array of floats, 4 for one of float4s
//   OPERATION  one of SUM, MIN and MAX, which it also defines

// The floats in a tile. An array of floats is read four at a time, like one of float4s.
#define TILE (4 * PER_ITEM * GROUP)

// The result for some of the values. A sum is `value + error`; otherwise `error` stays 0.
typedef struct {
    float4 value, error;
} Partial;

// The value that changes no result.
#define NEUTRAL (OPERATION == SUM ? 0.0f : OPERATION == MIN ? INFINITY : -INFINITY)

Partial partial_of(float4 value) {
    Partial partial;
    partial.value = value;
    partial.error = (float4)(0.0f);
    return partial;
}

Partial combine(Partial a, Partial b) {
#if OPERATION == SUM
    // Knuth's two-sum: `lost` is exactly what rounding took from `a.value + b.value`.
    Partial sum;
    sum.value = a.value + b.value;
    float4 from_b = sum.value - a.value;
    float4 lost = (a.value - (sum.value - from_b)) + (b.value - from_b);
    sum.error = a.error + b.error + lost;
    return sum;
#elif OPERATION == MIN
    return partial_of(fmin(a.value, b.value));
#else
    return partial_of(fmax(a.value, b.value));
#endif
}

// Combines the items' results pairwise. Every item must call it, and item 0 gets the answer.
Partial combine_group(Partial mine, local Partial *partials) {
    uint item = get_local_id(0);
    partials[item] = mine;
    for (uint remaining = GROUP / 2; remaining > 0; remaining /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < remaining) partials[item] = combine(partials[item], partials[item + remaining]);
    }
    return partials[item];
}

// `count` is the number of floats. Neighbouring items read neighbouring memory, which a GPU
// coalesces into a few wide transfers.
kernel void reduce_tiles(uint count, global const float *values, global Partial *tile_results) {
    local Partial partials[GROUP];
    uint item = get_local_id(0), tile = get_group_id(0);
    uint first = tile * PER_ITEM * GROUP + item;
    Partial mine = partial_of((float4)(NEUTRAL));
    if ((tile + 1) * TILE <= count) {
#pragma unroll
        for (uint k = 0; k < PER_ITEM; k++)
            mine = combine(mine, partial_of(((global const float4 *)values)[first + k * GROUP]));
    } else {
        for (uint i = 4 * first; i < count; i += 4 * GROUP) {
            float4 four = (float4)(NEUTRAL);
            four.x = values[i];
            if (i + 1 < count) four.y = values[i + 1];
            if (i + 2 < count) four.z = values[i + 2];
            if (i + 3 < count) four.w = values[i + 3];
            mine = combine(mine, partial_of(four));
        }
    }
    Partial all = combine_group(mine, partials);
    if (item == 0) tile_results[tile] = all;
}

// Runs as a single group. For an array of floats, every lane of the result holds the answer.
kernel void reduce_partials(uint count, global const Partial *tile_results,
                            global Partial *result) {
    local Partial partials[GROUP];
    Partial mine = partial_of((float4)(NEUTRAL));
    for (uint tile = get_local_id(0); tile < count; tile += GROUP)
        mine = combine(mine, tile_results[tile]);
    Partial all = combine_group(mine, partials);
    if (get_local_id(0) > 0) return;

    if (LANES == 1) {
        Partial other;
        other.value = all.value.zwxy;
        other.error = all.error.zwxy;
        all = combine(all, other);
        other.value = all.value.yxwz;
        other.error = all.error.yxwz;
        all = combine(all, other);
    }
    if (OPERATION == SUM) {
        // Fold the error in, so that `value` alone is the best float. The error of an infinite
        // sum is NaN, and is dropped.
        float4 error = select((float4)(0.0f), all.error, isfinite(all.value));
        all = combine(partial_of(all.value), partial_of(error));
        all.error = select((float4)(0.0f), all.error, isfinite(all.value));
    }
    *result = all;
}
