// Grains, by the discrete element method (Cundall and Strack, 1979): equal spheres, with a spring
// and a damper along each contact and another pair across it. The grid's reach is their diameter.
//
// If the host sets SPINS, friction also turns them, and a third spring and damper resist rolling
// (the elastic-plastic model C of Ai and others, 2011). A spin is kept as the speed of the grain's
// equator, in m/s: its angular velocity times its radius.
//
// Static friction needs a contact to remember how far it is sheared. A grain has SLOTS float4s:
//
//     if it spins      its spin, and a w of 1
//     each contact     the shear in metres, and in w the partner's tag, or below 0 for a surface;
//                      then if it spins, how far the contact has rolled, and a w of 1
//     last             the sum of the contacts' pushes in m/s^2, and a w of 0
//
// Slot s of grain i is at s * count + i, so that neighbouring items read together.

// `Grains` in src/models/grains/params.rs has this layout.
typedef struct {
    float4 gravity_speed_limit;  // m/s^2, and m/s
    float stiffness;             // how fast a pair is driven apart for each metre of overlap, 1/s^2
    float damping;               // the same for each m/s of closing speed, 1/s
    float friction;              // Coulomb's coefficient
    float rolling_friction;      // the most torque against rolling, over the push times the radius
} Grains;

// The springs and dampers against shear and against rolling, relative to those along the contact.
// 2/7 is the usual choice: it makes a spinning grain ring across a contact as fast as along it.
#define SHEAR_SHARE (2.0f / 7.0f)
#define ROLL_SHARE 0.1f
// A solid sphere's mass times its radius squared, over its moment of inertia.
#define SPIN_GAIN 2.5f
// No more than twelve equal spheres can touch another.
#define MAX_CONTACTS 12
// A grain with this many contacts counts as fully crowded.
#define MANY_CONTACTS 8.0f
// The closest that a grain's centre comes to a solid, in diameters, however hard it is pressed.
#define HARD_CORE 0.1f

// What a grain touches: another grain, a wall or a solid.
typedef struct {
    float partner;      // what the contact is remembered by
    float3 normal;      // from the partner to the grain
    float overlap;      // m
    float3 velocity;    // of the grain's centre, relative to the partner's centre or surface
    float3 other_spin;  // the partner's angular velocity, times the grain's radius
    float friction;
    bool is_grain;
} Contact;

// One grain, and what its contacts have added up to so far.
typedef struct {
    float3 spin, acceleration, spin_acceleration;
    float load;
    int contacts;
    uint count;
    global const float4 *memory;
    global float4 *next_memory;
} Grain;

// Where a contact's slots begin in a grain's memory.
size_t slot_of(int contact, uint count) {
    return (size_t)(SPINS + contact * (1 + SPINS)) * count;
}

float3 spin_in(global const float4 *memory) {
    return SPINS ? memory[0].xyz : (float3)(0.0f);
}

// The shear and the roll that a grain remembers with a partner; none if the contact is new.
void recall(const Grain *grain, float partner, float3 *shear, float3 *roll) {
    if (SPINS && grain->memory[0].w == 0.0f) return;
    for (int contact = 0; contact < MAX_CONTACTS; contact++) {
        global const float4 *slot = grain->memory + slot_of(contact, grain->count);
        float4 known = *slot;
        if (known.w == partner) {
            *shear = known.xyz;
            if (SPINS) *roll = slot[grain->count].xyz;
        }
        if (known.w == partner || known.w == 0.0f) return;
    }
}

// Adds a contact's force and torque to a grain. In a crush, the contacts past MAX_CONTACTS still
// push, but are not remembered.
void touch(Grain *grain, Grains grains, float dt, Contact it, bool is_remembered) {
    float3 shear = (float3)(0.0f), roll = (float3)(0.0f);
    if (is_remembered) recall(grain, it.partner, &shear, &roll);
    // The accelerations are relative ones, of which each of two grains takes half.
    float share = it.is_grain ? 0.5f : 1.0f;

    float closing = -dot(it.velocity, it.normal);
    // A new contact is damped only for the part of the step since it began. It never pulls.
    float push = fmax(grains.stiffness * it.overlap + grains.damping * fmin(closing, it.overlap / dt), 0.0f);

    float3 slip = it.velocity + it.normal * closing;
    if (SPINS) slip += cross(it.normal, it.is_grain ? grain->spin + it.other_spin : grain->spin - it.other_spin);
    float spring = SHEAR_SHARE * grains.stiffness, limit = it.friction * push;
    shear = at_most(shear - it.normal * dot(shear, it.normal) + slip * dt, limit / spring);
    float3 rubbing = at_most(shear * spring + slip * (SHEAR_SHARE * grains.damping), limit);
    grain->acceleration += share * (it.normal * push - rubbing);
    grain->load += share * push;

    if (SPINS) {
        float3 rolling = grain->spin - it.other_spin;
        float most = grains.rolling_friction * push;
        roll = at_most(roll + rolling * dt, most / (ROLL_SHARE * grains.stiffness));
        float3 resistance = at_most(ROLL_SHARE * (roll * grains.stiffness + rolling * grains.damping), most);
        grain->spin_acceleration += (share * SPIN_GAIN) * (cross(it.normal, rubbing) - resistance);
    }
    if (is_remembered) {
        global float4 *slot = grain->next_memory + slot_of(grain->contacts++, grain->count);
        *slot = (float4)(shear, it.partner);
        if (SPINS) slot[grain->count] = (float4)(roll, 1.0f);
    }
}

Contact between_grains(Grains grains, float diameter, float4 position, float4 other, float3 velocity,
                       float3 other_spin) {
    float3 offset = position.xyz - other.xyz;
    float distance = sqrt(dot(offset, offset));
    float3 upright = (float3)(0.0f, 0.0f, position.w > other.w ? 1.0f : -1.0f);
    float3 normal = distance > 1e-6f * diameter ? offset / distance : upright;
    Contact it = {other.w, normal, diameter - distance, velocity, other_spin, grains.friction, true};
    return it;
}

// Of each two facing walls, only the nearer can touch. They are remembered as -1 to -6.
void touch_walls(Grain *grain, Grains grains, float dt, Grid grid, float3 position, float3 velocity) {
    float3 to_low = position - grid.low.xyz, to_high = grid.high.xyz - position;
    for (int axis = 0; axis < 3; axis++) {
        float low = axis == 0 ? to_low.x : axis == 1 ? to_low.y : to_low.z;
        float high = axis == 0 ? to_high.x : axis == 1 ? to_high.y : to_high.z;
        float overlap = 0.5f * grid.reach - fmin(low, high);
        if (!(overlap > 0.0f)) continue;
        float3 normal = (float3)(axis == 0, axis == 1, axis == 2) * (low < high ? 1.0f : -1.0f);
        float wall = (float)(low < high ? -1 - axis : -4 - axis);
        Contact it = {wall, normal, overlap, velocity, (float3)(0.0f), grains.friction, false};
        touch(grain, grains, dt, it, true);
    }
}

// Returns the grain's `leeway` among the solids. They are remembered from -7 down.
float touch_solids(Grain *grain, Grains grains, float dt, constant Solid *solids,
                   global const float *grids, float radius, float3 position, float3 velocity) {
    float least_leeway = MAXFLOAT;
#if SOLIDS
    KEEP_ROLLED
    for (int i = 0; i < SOLIDS; i++) {
        constant Solid *solid = solids + i;
        // In a crease a grain touches two faces. The second is found from where the first would leave it.
        int faces = has_shape(solid, SHAPE_MESH) || has_shape(solid, SHAPE_LATHE) ? 2 : 1;
        float3 probe = position, first_normal = (float3)(0.0f);
        KEEP_ROLLED
        for (int face = 0; face < faces; face++) {
            Surface surface = solid_surface(solid, grids, probe);
            if (face == 0) least_leeway = fmin(least_leeway, leeway(solid, position, surface.distance, dt));
            float overlap = radius - surface.distance;
            if (!(overlap > 0.0f) || dot(surface.normal, first_normal) > 0.95f) break;
            Contact it = {(float)(-7 - 2 * i - face), surface.normal, fmin(overlap, radius),
                          velocity - solid_velocity(solid, position), solid->spin.xyz * radius,
                          solid->x_axis_friction.w, false};
            touch(grain, grains, dt, it, grain->contacts < MAX_CONTACTS);
            probe += surface.normal * overlap;
            first_normal = surface.normal;
        }
    }
#endif
    return least_leeway;
}

// `origins` says where each grain was before the sort, which is where its memory still is.
kernel void grains_move(uint first, uint end, uint count, Grid grid, Grains grains,
                        global const uint *restrict starts,
                        global const float4 *restrict positions,
                        global const float4 *restrict velocities,
                        global const uint *restrict origins, global const float4 *restrict memory,
                        global float4 *restrict next_positions,
                        global float4 *restrict next_velocities,
                        global float4 *restrict next_memory, Pointer pointer, float dt, float time,
                        constant Forces *forces, constant Solid *solids, global const float *grids) {
    uint i = first + get_global_id(0);
    if (i >= end) return;
    if (POOL && i >= grid_total(grid, starts)) {
        make_spare(next_positions + i, next_velocities + i);
        return;
    }
    float4 me = positions[i];
    float3 position = me.xyz, velocity = velocities[i].xyz;
    float diameter = grid.reach;
    float3 outer = grains.gravity_speed_limit.xyz + pointer_force(pointer, position);
#if FORCES
    outer += scene_acceleration(forces, position, velocity, time, dt);
#endif
    global const float4 *own_memory = memory + origins[i];
    Grain grain = {spin_in(own_memory), outer, (float3)(0.0f), 0.0f, 0, count, own_memory, next_memory + i};

    touch_walls(&grain, grains, dt, grid, position, velocity);
    float least_leeway = touch_solids(&grain, grains, dt, solids, grids, 0.5f * diameter, position, velocity);

    // Few candidates touch. Listing those first lets a GPU's lanes work through them together.
    int surfaces = grain.contacts, listed = surfaces;
    uint touching[MAX_CONTACTS];
    float3 place = grid_place(grid, position);
    for (int row = 0; row < ROWS; row++) {
        uint2 run = grid_row(grid, starts, place, row);
        for (uint j = run.x; j < run.y; j++) {
            float4 other = positions[j];
            float3 offset = position - other.xyz;
            if (!(dot(offset, offset) < diameter * diameter) || j == i) continue;
            if (listed < MAX_CONTACTS) {
                touching[listed++] = j;
            } else {
                float3 relative = velocity - velocities[j].xyz, spin = spin_in(memory + origins[j]);
                touch(&grain, grains, dt, between_grains(grains, diameter, me, other, relative, spin), false);
            }
        }
    }
    for (int entry = surfaces; entry < listed; entry++) {
        uint j = touching[entry];
        float3 relative = velocity - velocities[j].xyz, spin = spin_in(memory + origins[j]);
        touch(&grain, grains, dt, between_grains(grains, diameter, me, positions[j], relative, spin), true);
    }
    grain.next_memory[slot_of(grain.contacts, count)] = (float4)(grain.load, 0.0f, 0.0f, 0.0f);

    float speed_limit = grains.gravity_speed_limit.w;
    if (SPINS) next_memory[i] = (float4)(at_most(grain.spin + grain.spin_acceleration * dt, speed_limit), 1.0f);
    velocity += grain.acceleration * dt;
    fly(solids, grids, least_leeway, HARD_CORE * diameter, speed_limit, dt, &position, &velocity);
    confine(grid.low.xyz, grid.high.xyz, &position, &velocity);
    next_positions[i] = (float4)(position, me.w);
    next_velocities[i] = (float4)(velocity, (float)grain.contacts / MANY_CONTACTS);
}
