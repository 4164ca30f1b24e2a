// A point cloud: each point hangs from its home on a damped spring, and the pointer shakes it.
//
//     offset'' = push - frequency^2 offset - 2 damping frequency offset'
//
// The step is backward Euler, which is stable at any dt. `homes` holds each point's place at
// rest, and `swings` holds its offset from there and then the offset's rate of change.

// `Spring` in src/models/cloud/params.rs has this layout.
typedef struct {
    float frequency;  // rad/s
    float damping;    // 1 is critical
    float scatter;    // the random share of the pointer's push
    float rest;       // m: a point that swings less than this is put back exactly
    uint seed;
} Spring;

// The same goes for `Heights`. It gives a point its level, from 0 to 1.
typedef struct {
    uint axis;
    float low, span;  // m
} Heights;

#define REACH 3.0f  // in pointer radii; points farther from its line are left alone

float3 push(Spring spring, Pointer pointer, float3 position, uint point) {
    if (!pointer_is_active(pointer)) return (float3)(0.0f);
    float3 axis = (float3)(pointer.axis_x, pointer.axis_y, pointer.axis_z);
    float3 offset = (position - (float3)(pointer.x, pointer.y, pointer.z)) / (REACH * pointer.radius);
    float3 across = cross(offset, axis);
    float weight = 1.0f - dot(across, across);
    if (!(weight > 0.0f)) return (float3)(0.0f);
    uint sequence = random_start(spring.seed, point, 0);
    float3 force = pointer_force(pointer, position) * weight;
    return force + random_in_ball(&sequence) * (spring.scatter * length(force));
}

// Sets the flag if the pointer has let go and any point is still swinging.
kernel void swing(global const float *homes, global float *swings, uint count, Spring spring,
                  float dt, Pointer pointer, global uint *flag) {
    size_t i = get_global_id(0);
    if (i >= count) return;
    float3 offset = vload3(2 * i, swings), motion = vload3(2 * i + 1, swings);
    float3 force = push(spring, pointer, vload3(i, homes) + offset, i);
    float turn = spring.frequency * dt;
    motion += force * dt - offset * (spring.frequency * turn);
    motion /= 1.0f + turn * (2.0f * spring.damping + turn);
    offset += motion * dt;
    if (all((force == 0.0f) & (fabs(offset) + fabs(motion) / spring.frequency < spring.rest))) {
        offset = motion = 0.0f;
    } else if (!pointer_is_active(pointer)) {
        atomic_or(flag, 1u);
    }
    vstore3(offset, 2 * i, swings);
    vstore3(motion, 2 * i + 1, swings);
}

// Sets the flag if any point's offset is no longer finite.
kernel void inspect(global const float *swings, uint count, global uint *flag) {
    size_t i = get_global_id(0);
    if (i < count && !all(isfinite(vload3(2 * i, swings)))) atomic_or(flag, 1u);
}

// Writes the vertices of `count` points, from the point `first`. `has` says whether there are any
// velocities, colours and swings.
kernel void publish(global const float *homes, global const float *velocities, global const uchar *colors,
                    global const float *swings, uint4 has, Heights heights, uint first, uint count,
                    global Vertex *vertices) {
    if (get_global_id(0) >= count) return;
    size_t i = first + get_global_id(0);
    float3 position = vload3(i, homes), velocity = has.x ? vload3(i, velocities) : (float3)(0.0f);
    uint tint = has.y ? as_uint((uchar4)(vload3(i, colors), 0)) : PLAIN_TINT;
    float height = (heights.axis == 2 ? position.z : position.y) - heights.low;
    float level = heights.span > 0.0f ? clamp(height / heights.span, 0.0f, 1.0f) : 1.0f;
    if (has.z) {
        position += vload3(2 * i, swings);
        velocity += vload3(2 * i + 1, swings);
    }
    store_vertex(&vertices[get_global_id(0)], position, level, velocity, tint);
}
