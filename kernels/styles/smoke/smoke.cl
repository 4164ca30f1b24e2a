// From particles to smoke: deposit, filter along each axis, cast shadows; then shade.cl.
// A voxel has four counts: red, green and blue, each weighted by mass, and the mass. They are
// integers, so their sums do not depend on the order in which particles arrive.

// Smoke thins out over this share of the grid's side, so that the walls do not show.
#define MARGIN 0.1f

// Shares each particle among the eight nearest voxels: cloud in cell (Birdsall and Fuss 1969).
kernel void smoke_deposit(global const Vertex *vertices, uint count, uint first, Grid grid,
                          global const float4 *palette, global uint *counts) {
    uint place = get_global_id(0);
    if (place >= count) return;
    float level = vertices[place].position_level.w;
    float3 velocity = vertices[place].velocity_tint.xyz;
    float4 tint = convert_float4(as_uchar4(load_tint(&vertices[place]))) * (1.0f / 255.0f);
    float3 position = vertices[place].position_level.xyz + velocity * (grid.lead - tint.w * grid.dt);
    float3 point = (position - grid.corner_scale.xyz) * grid.corner_scale.w;
    float3 size = convert_float3(grid.size.xyz);
    // Written so that a position that is not a number is outside.
    if (!(level >= 0.0f && all(point >= 0.0f) && all(point <= size))) return;

    float3 room = fmin(point + (float3)(0.0f, 0.0f, grid.floor_depth), size - point) / (MARGIN * size);
    float3 thinning = smoothstep(0.0f, 1.0f, room);
    float mass = grid.counts * thinning.x * thinning.y * thinning.z
               * mix(1.0f, fmin(level, 1.0f), grid.tone_fade.w);
    float tone = dot(grid.tone_fade.xyz, (float3)(1.0f, level, length(velocity)));
    float3 color = palette[convert_uchar_sat(tone * 255.0f + 0.5f)].xyz * tint.xyz * tint.xyz;
    float4 load = (float4)(color, 1.0f) * mass;
    // Rounding by chance keeps the mean, even where a particle is worth less than a count.
    float chance = unit_interval(mix_bits(first + place));

    float3 lowest = floor(point - 0.5f), within = point - 0.5f - lowest;
    for (int i = 0; i < 8; i++) {
        int3 corner = (int3)(i & 1, i >> 1 & 1, i >> 2), voxel = convert_int3(lowest) + corner;
        if (any(voxel < 0) || any(voxel >= grid.size.xyz)) continue;
        float3 weight = mix(1.0f - within, within, convert_float3(corner));
        uint4 share = convert_uint4(load * (weight.x * weight.y * weight.z) + chance);
        if (share.w == 0) continue;
        global uint *sums = counts + 4 * index_of(voxel, &grid);
        atomic_add(sums, share.x);
        atomic_add(sums + 1, share.y);
        atomic_add(sums + 2, share.z);
        atomic_add(sums + 3, share.w);
    }
}

// A tent filter along one axis, which hides the grain of single particles.
kernel void smoke_filter(global const uint4 *source, global uint4 *target, Grid grid, uint axis) {
    int index = get_global_id(0);
    if (index >= grid.size.w) return;
    int stride = axis == 0 ? 1 : axis == 1 ? grid.size.x : grid.size.x * grid.size.y;
    int side = axis == 0 ? grid.size.x : axis == 1 ? grid.size.y : grid.size.z;
    int along = index / stride % side, radius = (int)ceil(grid.reach) - 1;
    float4 sum = 0.0f;
    float total = 0.0f;
    for (int offset = -radius; offset <= radius; offset++) {
        float weight = grid.reach - (float)abs(offset);
        total += weight;
        if (along + offset >= 0 && along + offset < side) {
            sum += weight * convert_float4(source[index + offset * stride]);
        }
    }
    target[index] = convert_uint4(sum / total + 0.5f);
}

// Finds each voxel's optical depth towards the sun and towards the zenith. Each work item follows
// one ray of each kind down from the top. The sun lies along (-1, -1, 1), so that its rays pass
// through voxels' centres; one that leaves the grid enters afresh on the other side.
//
// It also finds the box that holds all the smoke, as six maxima that start at 0: the voxels from
// each low side of the box to the grid's far wall, and from each high side to its near wall.
kernel void smoke_shadow(global const uint4 *counts, Grid grid, global float *depths,
                         global int *box) {
    int column = get_global_id(0);
    if (column >= grid.size.x * grid.size.y) return;
    int2 plumb = voxel_at(column, &grid).xy, slant = plumb;
    float to_sun = 0.0f, to_zenith = 0.0f;
    int bottom = grid.size.z, top = 0;
    for (int z = grid.size.z - 1; z >= 0; z--) {
        int index = index_of((int3)(slant, z), &grid);
        float crossing = extinction(counts[index].w, &grid) * sqrt(3.0f);
        depths[index] = to_sun + 0.5f * crossing;
        slant += 1;
        to_sun = any(slant == grid.size.xy) ? 0.0f : to_sun + crossing;
        slant = select(slant, (int2)(0), slant == grid.size.xy);

        index = index_of((int3)(plumb, z), &grid);
        crossing = extinction(counts[index].w, &grid);
        depths[grid.size.w + index] = to_zenith + 0.5f * crossing;
        to_zenith += crossing;
        if (counts[index].w > 0) {
            bottom = z;
            top = max(top, z + 1);
        }
    }
    if (top == 0) return;
    atomic_max(box, grid.size.x - plumb.x);
    atomic_max(box + 1, grid.size.y - plumb.y);
    atomic_max(box + 2, grid.size.z - bottom);
    atomic_max(box + 3, plumb.x + 1);
    atomic_max(box + 4, plumb.y + 1);
    atomic_max(box + 5, top);
}
