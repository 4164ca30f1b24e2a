// The acceleration of a sample of the bodies from all pairs, to measure the tree's error against.
//
// Each work item sums one part of the sources for one sampled body, and the host adds the parts.

kernel void tree_sample(global const float4 *sources, uint count, global const uint *sample,
                        uint samples, uint first_part, uint end_part, uint part_size,
                        float softening_squared, float least_squared, global float4 *sums) {
    // Adding short batches to the total keeps the rounding far below the error that is measured.
    const uint BATCH = 256;
    uint mine = get_global_id(0) % samples, part = first_part + get_global_id(0) / samples;
    if (part >= end_part) return;
    float3 position = sources[sample[mine]].xyz, sum = 0.0f;
    uint end = min((part + 1) * part_size, count);
    for (uint first = part * part_size; first < end; first += BATCH) {
        float3 batch = 0.0f;
        for (uint i = first; i < min(first + BATCH, end); i++) {
            float4 source = sources[i];
            float3 offset = source.xyz - position;
            float inverse = rsqrt(max(dot(offset, offset) + softening_squared, least_squared));
            batch += source.w * inverse * (inverse * inverse) * offset;
        }
        sum += batch;
    }
    sums[part * samples + mine] = (float4)(sum, 0.0f);
}

// The sampled bodies' fields, as the tree found them.
kernel void tree_pick(global const float4 *fields, global const uint *sample, uint samples,
                      global float4 *picked) {
    uint i = get_global_id(0);
    if (i < samples) picked[i] = fields[sample[i]];
}
