// The host appends this file to fountain.cl, which defines `Particle` and `advance`.

// Moves a particle, and counts it in the pixel where points.vert would have drawn it.
kernel void step_and_splat(global Particle *particles, uint step, global uint *counts, int2 size) {
    uint id = get_global_id(0);
    Particle p = advance(particles[id], id, step);
    particles[id] = p;

    float2 metres = (float2)(p.position.x, 0.95f * p.position.z + 0.3f * p.position.y - 1.5f);
    int2 pixel = convert_int2_rtn(metres * size.y / 4.0f + convert_float2(size) / 2.0f);
    if (all(pixel >= 0) && all(pixel < size)) {
        atomic_inc(&counts[pixel.y * size.x + pixel.x]);
    }
}

// Turns each count into a colour, and clears it for the next frame.
kernel void colour_pixels(global uint *counts, global uchar4 *texels, float exposure) {
    uint i = get_global_id(0);
    float3 light = counts[i] * exposure * (float3)(1.0f, 0.45f, 0.15f);
    texels[i] = convert_uchar4_sat(255.0f * (float4)(1.0f - exp(-light), 1.0f));
    counts[i] = 0;
}
