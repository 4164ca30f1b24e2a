// Water, by weakly compressible smoothed-particle hydrodynamics (Monaghan, "Simulating free
// surface flows with SPH", 1994). Densities are in units of the rest density. A particle reaches
// two spacings, the spacing being the side of the cube of water that it stands for.

// `Fluid` in src/models/fluid/params.rs has this layout.
typedef struct {
    float4 gravity_speed_limit;  // m/s^2, and m/s
    float spacing;               // m
    float stiffness;             // the speed of sound squared, m^2/s^2
    float viscosity;             // kinematic, m^2/s
    float wall_drag;             // the stress on a wall over density times speed squared
} Fluid;

// The sum of `weight` over a cubic lattice at rest, and the share of it that one side holds.
#define LATTICE_SUM 2.474601f
#define SIDE_SHARE 0.123637f
// Pressure stops growing here, so that particles that start on top of each other part gently.
#define MOST_COMPRESSION 0.25f
// The closest that a particle comes to a wall, in spacings.
#define WALL_GAP 0.25f

// Wendland's C2 function (1995) of the distance over the reach. Its slope is -20 q (1 - q)^3.
float weight(float q) {
    float rest = 1.0f - q;
    return (rest * rest) * (rest * rest) * (1.0f + 4.0f * q);
}

// Water pushes but never pulls, which keeps the surface from clumping.
float compression(float density) {
    return fmin(fmax(density - 1.0f, 0.0f), MOST_COMPRESSION);
}

// The density that a wall adds from `distance` spacings away, and how fast that falls with the
// distance. At half a spacing both are those of the water that the wall stands in for.
float3 wall_density(float3 distance, float3 *fall) {
    float3 depth = fmax(2.0f - 2.0f * distance, 0.0f), curved = fmin(depth, 1.0f);
    float3 cube = curved * curved * curved;
    *fall = 8.0f * SIDE_SHARE * cube;
    return SIDE_SHARE * (cube * curved + 4.0f * (depth - curved));
}

// The density that the tank adds at a point (w), and its gradient in 1/m. Along an edge two
// walls cover some of the same space, so it is the open shares that multiply.
float4 tank_density(Grid grid, Fluid fluid, float3 position) {
    float3 fall_low, fall_high;
    float3 open = 1.0f - wall_density((position - grid.low.xyz) / fluid.spacing, &fall_low)
                       - wall_density((grid.high.xyz - position) / fluid.spacing, &fall_high);
    open = fmax(open, 0.0f);
    float3 gradient = (fall_high - fall_low) * open.yzx * open.zxy / fluid.spacing;
    return (float4)(gradient, 1.0f - open.x * open.y * open.z);
}

// What the tank and the solids together are to a particle.
typedef struct {
    float density;       // that they add
    float3 gradient;     // of that density, 1/m
    float3 velocity;     // their mean, weighted by the density that each adds
    float least_leeway;  // among the solids
} Walls;

// Each solid counts as a flat wall at its nearest point.
Walls walls_at(Grid grid, Fluid fluid, constant Solid *solids, global const float *grids,
               float3 position, float dt) {
    float4 tank = tank_density(grid, fluid, position);
    Walls walls = {tank.w, tank.xyz, (float3)(0.0f), MAXFLOAT};
#if SOLIDS
    float weights = tank.w;
    KEEP_ROLLED
    for (int i = 0; i < SOLIDS; i++) {
        Surface surface = solid_surface(solids + i, grids, position);
        walls.least_leeway = fmin(walls.least_leeway, leeway(solids + i, position, surface.distance, dt));
        if (!(surface.distance < fluid.spacing)) continue;
        float3 fall;
        float added = wall_density((float3)(fmax(surface.distance, 0.0f) / fluid.spacing), &fall).x;
        float open = 1.0f - walls.density;
        walls.gradient = walls.gradient * (1.0f - added) - surface.normal * (open * fall.x / fluid.spacing);
        walls.density += open * added;
        walls.velocity += solid_velocity(solids + i, position) * added;
        weights += added;
    }
    if (weights > 0.0f) walls.velocity /= weights;
#endif
    return walls;
}

// Leaves each particle's density in the w of its velocity.
kernel void fluid_density(uint first, uint end, Grid grid, Fluid fluid,
                          global const uint *restrict starts,
                          global const float4 *restrict positions,
                          global float *restrict velocities, float dt, float time,
                          constant Forces *forces, constant Solid *solids, global const float *grids) {
    uint i = first + get_global_id(0);
    if (i >= end) return;
    if (POOL && i >= grid_total(grid, starts)) return;
    float3 position = positions[i].xyz;
    float3 place = grid_place(grid, position);
    float per_reach = 1.0f / grid.reach;

    float sum = 0.0f;
    for (int row = 0; row < ROWS; row++) {
        uint2 run = grid_row(grid, starts, place, row);
        for (uint j = run.x; j < run.y; j++) {
            float3 offset = position - positions[j].xyz;
            float q = sqrt(dot(offset, offset)) * per_reach;
            sum += weight(q < 1.0f ? q : 1.0f);
        }
    }
    velocities[4 * (size_t)i + 3] = sum / LATTICE_SUM + walls_at(grid, fluid, solids, grids, position, dt).density;
}

// Pressure, viscosity and the outer forces, then a step of semi-implicit Euler.
kernel void fluid_move(uint first, uint end, Grid grid, Fluid fluid,
                       global const uint *restrict starts,
                       global const float4 *restrict positions,
                       global const float4 *restrict velocities,
                       global float4 *restrict next_positions,
                       global float4 *restrict next_velocities, Pointer pointer, float dt, float time,
                       constant Forces *forces, constant Solid *solids, global const float *grids) {
    uint i = first + get_global_id(0);
    if (i >= end) return;
    if (POOL && i >= grid_total(grid, starts)) {
        make_spare(next_positions + i, next_velocities + i);
        return;
    }
    float3 position = positions[i].xyz, velocity = velocities[i].xyz;
    float density = velocities[i].w;
    float3 place = grid_place(grid, position);
    float reach_squared = grid.reach * grid.reach, per_reach = 1.0f / grid.reach;
    float squeeze = compression(density);

    float3 push = (float3)(0.0f);
    for (int row = 0; row < ROWS; row++) {
        uint2 run = grid_row(grid, starts, place, row);
        for (uint j = run.x; j < run.y; j++) {
            float3 offset = position - positions[j].xyz;
            float distance_squared = dot(offset, offset);
            if (!(distance_squared < reach_squared)) continue;
            float4 other = velocities[j];
            float rest = 1.0f - sqrt(distance_squared) * per_reach;
            float pressure = fluid.stiffness * (squeeze + compression(other.w));
            // Monaghan's viscosity acts along the pair's line; in 3D its factor is 10.
            float parting = dot(velocity - other.xyz, offset) / (distance_squared + 0.0025f * reach_squared);
            push += offset * ((pressure - 10.0f * fluid.viscosity * parting) * rest * rest * rest);
        }
    }

    Walls walls = walls_at(grid, fluid, solids, grids, position, dt);
    float3 acceleration = push * (20.0f / (LATTICE_SUM * reach_squared))
                        - walls.gradient * (fluid.stiffness * squeeze)
                        + fluid.gravity_speed_limit.xyz + pointer_force(pointer, position);
#if FORCES
    acceleration += scene_acceleration(forces, position, velocity, time, dt);
#endif
    velocity += acceleration * dt;
    // The layer that touches a wall takes its quadratic drag, implicitly so as never to reverse.
    float touch = fmin(walls.density / SIDE_SHARE, 1.0f);
    if (SOLIDS_MOVE) velocity -= walls.velocity;
    velocity /= 1.0f + fluid.wall_drag * touch * sqrt(dot(velocity, velocity)) * dt / fluid.spacing;
    if (SOLIDS_MOVE) velocity += walls.velocity;
    fly(solids, grids, walls.least_leeway, WALL_GAP * fluid.spacing, fluid.gravity_speed_limit.w, dt, &position, &velocity);

    float3 gap = fmin(0.5f * (grid.high.xyz - grid.low.xyz), WALL_GAP * fluid.spacing);
    confine(grid.low.xyz + gap, grid.high.xyz - gap, &position, &velocity);
    next_positions[i] = (float4)(position, positions[i].w);
    next_velocities[i] = (float4)(velocity, density);
}
