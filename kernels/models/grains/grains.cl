// Grains, by the discrete element method (Cundall and Strack, 1979): equal spheres that do not
// spin, with a spring and a damper along each contact and another pair across it. The grid's
// reach is their diameter.
//
// Static friction needs a contact to remember how far it is sheared. A grain has SLOTS float4s
// for that: the shear in metres, and in w the partner's tag, or -1 to -6 for a wall. A w of 0 ends
// the list. Slot s of grain i is at s * count + i, so that neighbouring items read together.

// `Grains` in src/models/grains/params.rs has this layout.
typedef struct {
    float4 gravity;   // m/s^2
    float stiffness;  // how fast a pair is driven apart for each metre of overlap, 1/s^2
    float damping;    // the same for each m/s of closing speed, 1/s
    float friction;   // Coulomb's coefficient
    float unused;
} Grains;

// The spring and damper across a contact, beside those along it. 2/7 is the usual choice.
#define SHEAR_SHARE (2.0f / 7.0f)
// A grain with this many contacts counts as fully crowded.
#define MANY_CONTACTS 8.0f

float3 at_most(float3 vector, float limit) {
    float length_squared = dot(vector, vector);
    return length_squared > limit * limit ? vector * (limit * rsqrt(length_squared)) : vector;
}

// The acceleration of a grain relative to its partner. `normal` points from the partner to the
// grain, and `velocity` is relative too.
float3 contact(Grains grains, float dt, float3 normal, float overlap, float3 velocity, float3 *shear) {
    float closing = -dot(velocity, normal);
    // A new contact is damped only for the part of the step since it began. It never pulls.
    float push = fmax(grains.stiffness * overlap + grains.damping * fmin(closing, overlap / dt), 0.0f);

    float3 slip = velocity + normal * closing;
    float spring = SHEAR_SHARE * grains.stiffness, limit = grains.friction * push;
    *shear = at_most(*shear - normal * dot(*shear, normal) + slip * dt, limit / spring);
    return normal * push - at_most(*shear * spring + slip * (SHEAR_SHARE * grains.damping), limit);
}

// A grain's half of its contact with another.
float3 collide(Grains grains, float dt, float diameter, float4 position, float4 other,
               float3 velocity, float3 *shear) {
    float3 offset = position.xyz - other.xyz;
    float distance = sqrt(dot(offset, offset));
    float3 upright = (float3)(0.0f, 0.0f, position.w > other.w ? 1.0f : -1.0f);
    float3 normal = distance > 1e-6f * diameter ? offset / distance : upright;
    return 0.5f * contact(grains, dt, normal, diameter - distance, velocity, shear);
}

// The shear that a grain remembers with a partner; none if the contact is new.
float3 recall(global const float4 *memory, uint count, float partner) {
    for (int slot = 0; slot < SLOTS; slot++) {
        float4 known = memory[(size_t)slot * count];
        if (known.w == partner) return known.xyz;
        if (known.w == 0.0f) break;
    }
    return (float3)(0.0f);
}

// `origins` says where each grain was before the sort, which is where its memory still is.
kernel void grains_move(uint first, uint end, uint count, Grid grid, Grains grains,
                        global const uint *restrict starts,
                        global const float4 *restrict positions,
                        global const float4 *restrict velocities,
                        global const uint *restrict origins, global const float4 *restrict memory,
                        global float4 *restrict next_positions,
                        global float4 *restrict next_velocities,
                        global float4 *restrict next_memory, Pointer pointer, float dt) {
    uint i = first + get_global_id(0);
    if (i >= end) return;
    float4 me = positions[i];
    float3 position = me.xyz, velocity = velocities[i].xyz;
    float diameter = grid.reach;
    float3 acceleration = grains.gravity.xyz + pointer_force(pointer, position);
    memory += origins[i];
    next_memory += i;

    // Of each two facing walls, only the nearer can touch.
    int contacts = 0;
    float3 to_low = position - grid.low.xyz, to_high = grid.high.xyz - position;
    for (int axis = 0; axis < 3; axis++) {
        float low = axis == 0 ? to_low.x : axis == 1 ? to_low.y : to_low.z;
        float high = axis == 0 ? to_high.x : axis == 1 ? to_high.y : to_high.z;
        float overlap = 0.5f * diameter - fmin(low, high);
        if (!(overlap > 0.0f)) continue;
        float3 normal = (float3)(axis == 0, axis == 1, axis == 2) * (low < high ? 1.0f : -1.0f);
        float wall = (float)(low < high ? -1 - axis : -4 - axis);
        float3 shear = recall(memory, count, wall);
        acceleration += contact(grains, dt, normal, overlap, velocity, &shear);
        next_memory[(size_t)contacts++ * count] = (float4)(shear, wall);
    }

    // Few candidates touch. Listing those first lets a GPU's lanes work through them together.
    int walls = contacts;
    uint touching[SLOTS];
    float3 place = grid_place(grid, position);
    for (int row = 0; row < ROWS; row++) {
        uint2 run = grid_row(grid, starts, place, row);
        for (uint j = run.x; j < run.y; j++) {
            float4 other = positions[j];
            float3 offset = position - other.xyz;
            if (!(dot(offset, offset) < diameter * diameter) || j == i) continue;
            if (contacts < SLOTS) {
                touching[contacts++] = j;
            } else {  // only in a crush: it still pushes, but is not remembered
                float3 shear = (float3)(0.0f);
                acceleration += collide(grains, dt, diameter, me, other, velocity - velocities[j].xyz, &shear);
            }
        }
    }
    for (int slot = walls; slot < contacts; slot++) {
        uint j = touching[slot];
        float4 other = positions[j];
        float3 shear = recall(memory, count, other.w);
        acceleration += collide(grains, dt, diameter, me, other, velocity - velocities[j].xyz, &shear);
        next_memory[(size_t)slot * count] = (float4)(shear, other.w);
    }
    if (contacts < SLOTS) next_memory[(size_t)contacts * count] = (float4)(0.0f);

    velocity += acceleration * dt;
    position += velocity * dt;
    confine(grid.low.xyz, grid.high.xyz, &position, &velocity);
    next_positions[i] = (float4)(position, me.w);
    next_velocities[i] = (float4)(velocity, (float)contacts / MANY_CONTACTS);
}
