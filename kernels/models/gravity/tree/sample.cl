// The acceleration of a sample of the bodies from all pairs, to measure the tree's error against.
// It follows walk.cl.
//
// Each work item sums one part of the sources for LANES sampled bodies, and the host adds the
// parts. The count of samples is a multiple of LANES.

kernel void tree_sample(global const float4 *sources, uint count, global const uint *sample,
                        uint samples, uint first_part, uint end_part, uint part_size,
                        float softening_squared, float least_squared, global float4 *sums) {
    // Adding short batches to the total keeps the rounding far below the error that is measured.
    const uint BATCH = 256;
    uint mine = get_global_id(0) * LANES % samples;
    uint part = first_part + get_global_id(0) * LANES / samples;
    if (part >= end_part) return;
    float xs[LANES], ys[LANES], zs[LANES];
    for (uint lane = 0; lane < LANES; lane++) {
        float4 body = sources[sample[mine + lane]];
        xs[lane] = body.x, ys[lane] = body.y, zs[lane] = body.z;
    }
    Floats x = load_lanes(xs), y = load_lanes(ys), z = load_lanes(zs);
    Floats ax = 0.0f, ay = 0.0f, az = 0.0f;
    uint end = min((part + 1) * part_size, count);
    for (uint first = part * part_size; first < end; first += BATCH) {
        Floats bx = 0.0f, by = 0.0f, bz = 0.0f;
        for (uint i = first; i < min(first + BATCH, end); i++) {
            float4 source = sources[i];
            Floats dx = source.x - x, dy = source.y - y, dz = source.z - z;
            Floats squared = softening_squared + dx * dx + dy * dy + dz * dz;
            Floats inverse = inverse_roots(max(squared, least_squared));
            Floats strength = source.w * inverse * (inverse * inverse);
            bx += strength * dx, by += strength * dy, bz += strength * dz;
        }
        ax += bx, ay += by, az += bz;
    }
    store_lanes(ax, xs), store_lanes(ay, ys), store_lanes(az, zs);
    for (uint lane = 0; lane < LANES; lane++)
        sums[part * samples + mine + lane] = (float4)(xs[lane], ys[lane], zs[lane], 0.0f);
}

// The sampled bodies' fields, as the tree found them.
kernel void tree_pick(global const float4 *fields, global const uint *sample, uint samples,
                      global float4 *picked) {
    uint i = get_global_id(0);
    if (i < samples) picked[i] = fields[sample[i]];
}
