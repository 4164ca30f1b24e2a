// A prefix sum across one work group (Hillis and Steele, "Data Parallel Algorithms", 1986).
//
// Defined by the host:
//   GROUP       the work-group size
//   SCAN_LANES  1, or 4 to make four separate sums at once

#if SCAN_LANES == 4
typedef uint4 Lanes;
#else
typedef uint Lanes;
#endif

// The sum of the values of the group's earlier items. Every item of the group must call it.
// `sums` has a place for each item, and afterwards its last place holds the sum of all the values.
// Put a barrier between reading that and calling this again.
Lanes sum_before(Lanes value, local Lanes *sums) {
    uint item = get_local_id(0);
    Lanes sum = value;
    sums[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    // Each round doubles the run of values, ending at its own, that an item has summed.
    for (uint run = 1; run < GROUP; run *= 2) {
        if (item >= run) sum += sums[item - run];
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return sum - value;
}
