// Lights the smoke, and writes the volume that OpenGL marches through: the light that a voxel
// sends out, then its optical depth. Both are in proportion to its mass, so they interpolate well.

#define SUN ((float3)(1.0f, 0.90f, 0.76f))
#define SKY ((float3)(0.085f, 0.11f, 0.165f))

// It also zeroes the counts that the next frame will deposit in.
kernel void smoke_shade(global const uint4 *counts, global const float *depths, Grid grid,
                        global uint4 *next_counts, TARGET volume) {
    int index = get_global_id(0);
    if (index >= grid.size.w) return;
    uint4 sums = counts[index];
    next_counts[index] = 0;
    float4 texel = 0.0f;
    if (sums.w > 0) {
        float to_sun = depths[index], to_zenith = depths[grid.size.w + index];
        // Beer's law, and a longer tail for the light that has been scattered many times.
        float sun = 0.88f * exp(-1.5f * to_sun) + 0.12f / (1.0f + to_sun);
        float sky = 0.25f + 0.75f / (1.0f + 0.7f * to_zenith);
        float3 albedo = convert_float3(sums.xyz) / (float)sums.w;
        texel = (float4)(albedo * (SUN * sun + SKY * sky), 1.0f) * extinction(sums.w, &grid);
    }
    store_halves(volume, voxel_at(index, &grid), index, texel);
}
