// Newtonian gravity between all pairs of bodies, with Plummer's softening:
//
//     a_i = sum over j of  G m_j (x_j - x_i) / (|x_j - x_i|^2 + softening^2)^(3/2)
//
// The sum takes passes of `pull` and `gather`. A pass covers some of the sources, split into parts
// so that a few thousand bodies still fill a large device. Each part writes a plane of partial sums,
// and `gather` adds the planes in a fixed order: there are no atomics, so every run is the same.
//
// leapfrog.cl describes `sources` and `fields`.
//
// Defined by the host:
//   SHARP        1 if there is no softening, so that a body's pull on itself would be 0 / 0
//   COMPENSATED  1 to add the pulls up with compensation (Kahan 1965). Added straight to a star's,
//                a far planet's pull is rounded in the same way at every step, and orbits drift

// One launch of a pair kernel. `Launch` in src/models/gravity/device/sweep.rs has this layout.
typedef struct {
    uint stride;       // the bodies, padded to whole tiles; a tile is one group's targets
    uint tiles;
    uint first_group;  // of this launch, within its pass
    uint first, end;   // the sources of this pass
    uint run;          // the sources in one part
    uint parts;
} Launch;

// Clang remarks on passing vectors wider than the CPU's registers, which is harmless here.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wpsabi"
#endif

#define LANES 8  // targets of one work item, held as the lanes of a vector

// 1/r from r^2. Bodies at the same place exert no force on each other.
float8 inverse_distances(float8 squared) {
#if SHARP
    return select(rsqrt(squared), (float8)(0.0f), squared < FLT_MIN);
#else
    return rsqrt(squared);
#endif
}

// What one work item does: LANES targets against a run of sources.
typedef struct {
    float8 x, y, z;
    uint target, part, first, end;
} Share;

Share take_share(global const float4 *sources, Launch launch) {
    uint group = launch.first_group + get_group_id(0);
    Share share;
    share.target = (group % launch.tiles * get_local_size(0) + get_local_id(0)) * LANES;
    share.part = group / launch.tiles;
    share.first = launch.first + share.part * launch.run;
    share.end = min(share.first + launch.run, launch.end);
    float16 low = vload16(0, (global const float *)(sources + share.target));
    float16 high = vload16(1, (global const float *)(sources + share.target));
    share.x = (float8)(low.s048c, high.s048c);
    share.y = (float8)(low.s159d, high.s159d);
    share.z = (float8)(low.s26ae, high.s26ae);
    return share;
}

// A plane is three rows of `stride` floats: every x, every y, then every z.
size_t plane_start(uint plane, uint stride) {
    return (size_t)plane * 3 * stride;
}

void add_compensated(float8 *sum, float8 *excess, float8 pull) {
    float8 term = pull - *excess;
    float8 total = *sum + term;
    *excess = (total - *sum) - term;
    *sum = total;
}

// The plain way, for CPUs and for few bodies. mutual.cl has the quick way for GPUs.
kernel void pull(global const float4 *sources, global float *planes, Launch launch,
                 float softening_squared) {
    Share share = take_share(sources, launch);
    float8 ax = 0.0f, ay = 0.0f, az = 0.0f;
#if COMPENSATED
    float8 excess_x = 0.0f, excess_y = 0.0f, excess_z = 0.0f;
#endif
    for (uint j = share.first; j < share.end; j++) {
        float4 source = sources[j];
        float8 dx = source.x - share.x, dy = source.y - share.y, dz = source.z - share.z;
        float8 inverse = inverse_distances(softening_squared + dx * dx + dy * dy + dz * dz);
        float8 strength = (source.w * inverse) * (inverse * inverse);
#if COMPENSATED
        add_compensated(&ax, &excess_x, strength * dx);
        add_compensated(&ay, &excess_y, strength * dy);
        add_compensated(&az, &excess_z, strength * dz);
#else
        ax += strength * dx;
        ay += strength * dy;
        az += strength * dz;
#endif
    }
    global float *sums = planes + plane_start(share.part, launch.stride) + share.target;
    vstore8(ax, 0, sums);
    vstore8(ay, 0, sums + launch.stride);
    vstore8(az, 0, sums + 2 * (size_t)launch.stride);
}

// Adds up a pass's planes.
kernel void gather(global const float *planes, global float4 *fields, uint count, Launch launch,
                   uint plane_count) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float3 acceleration = 0.0f;
#pragma unroll 8
    for (uint plane = 0; plane < plane_count; plane++) {
        global const float *sums = planes + plane_start(plane, launch.stride) + i;
        acceleration += (float3)(sums[0], sums[launch.stride], sums[2 * (size_t)launch.stride]);
    }
    if (launch.first > 0) acceleration += fields[i].xyz;
    fields[i] = (float4)(acceleration, 0.0f);
}

// Adds m_j / r over the sources that come after each target, so that a pair counts once. Short
// batches go into a compensated sum (Kahan 1965), which `gather_depths` finishes.
// For each part, `depths` has a row of sums and then a row of their excesses.
kernel void potential(global const float4 *sources, global float *depths, Launch launch,
                      float softening_squared) {
    const uint BATCH = 32;
    Share share = take_share(sources, launch);
    uint8 targets = share.target + (uint8)(0, 1, 2, 3, 4, 5, 6, 7);
    global float *sums = depths + (size_t)share.part * 2 * launch.stride + share.target;
    float8 sum = 0.0f, excess = 0.0f;
    if (launch.first > 0) {
        sum = vload8(0, sums);
        excess = vload8(0, sums + launch.stride);
    }
    for (uint first = max(share.first, share.target); first < share.end; first += BATCH) {
        float8 batch = -excess;
        for (uint j = first; j < min(first + BATCH, share.end); j++) {
            float4 source = sources[j];
            float8 dx = source.x - share.x, dy = source.y - share.y, dz = source.z - share.z;
            float8 inverse = inverse_distances(softening_squared + dx * dx + dy * dy + dz * dz);
            batch += source.w * select((float8)(0.0f), inverse, targets < j);
        }
        float8 total = sum + batch;
        excess = (total - sum) - batch;
        sum = total;
    }
    vstore8(sum, 0, sums);
    vstore8(excess, 0, sums + launch.stride);
}

// Adds up the parts. Each pair was met from one side only, so it counts double.
kernel void gather_depths(global const float *depths, global float4 *fields, uint count,
                          uint stride, uint parts) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float depth = 0.0f, excess = 0.0f;
    for (uint part = 0; part < parts; part++) {
        global const float *sums = depths + (size_t)part * 2 * stride + i;
        float term = sums[0] - (sums[stride] + excess);
        float total = depth + term;
        excess = (total - depth) - term;
        depth = total;
    }
    fields[i].w = 2.0f * depth;
}
