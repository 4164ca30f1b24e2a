// A flock, by the three rules of Reynolds ("Flocks, herds, and schools", 1987). The grid's reach
// is how far a bird sees. Nearer birds count for more, so that no rule jumps as one comes in sight.

// `Flock` in src/models/flock/params.rs has this layout.
typedef struct {
    float4 hawk;       // where it is, and in w how far it is feared, m
    float4 phases;     // of the gusts, radians; w: their wave number, 1/m
    float separation;  // m/s^2
    float alignment;   // 1/s
    float cohesion;    // m/s^2
    float company;     // the sum of the weights of a bird's usual neighbours
    float speed;       // of cruising, m/s
    float range;       // m
    float homing;      // m/s^2
    float gusts;       // m/s^2
    float fear;        // m/s^2
    float unused[3];
} Flock;

// How fast a bird returns to its cruising speed, 1/s, and how far it may stray from it.
#define PACING 1.5f
#define SLOWEST 0.5f
#define FASTEST 1.6f
// The roost's range is this many times wider than it is high.
#define FLATNESS 2.0f

// The Arnold-Beltrami-Childress field: it has no divergence, and stretches a flock into sheets.
float3 eddies(float3 angle) {
    return sin(angle.zxy) + cos(angle.yzx);
}

// The acceleration that has nothing to do with other birds.
float3 surroundings(Flock flock, float3 position) {
    // The pull home grows as the cube of the distance, so the middle of the range is free.
    float3 away = position * (float3)(1.0f, 1.0f, FLATNESS) / flock.range;
    float3 home = -away * (flock.homing * dot(away, away));

    float3 angle = position * flock.phases.w;
    float3 broad = eddies(angle + flock.phases.xyz);
    float3 fine = eddies(2.7f * angle + 2.0f * flock.phases.yzx);
    float3 gust = (broad + 0.7f * fine) * flock.gusts;

    float3 from_hawk = (position - flock.hawk.xyz) / flock.hawk.w;
    float alarm = fmax(1.0f - dot(from_hawk, from_hawk), 0.0f);
    return home + gust + from_hawk * (3.5f * flock.fear * alarm * alarm);
}

kernel void flock_move(uint first, uint end, Grid grid, Flock flock,
                       global const uint *restrict starts,
                       global const float4 *restrict positions,
                       global const float4 *restrict velocities,
                       global float4 *restrict next_positions,
                       global float4 *restrict next_velocities, Pointer pointer, float dt, float time,
                       constant Forces *forces, constant Solid *solids, global const float *grids) {
    uint i = first + get_global_id(0);
    if (i >= end) return;
    float3 position = positions[i].xyz, velocity = velocities[i].xyz;
    float3 place = grid_place(grid, position);
    float per_sight = 1.0f / grid.reach;

    // The bird finds itself too, which adds a weight of 1 and steers it nowhere.
    float seen = 0.0f;
    float3 apart = (float3)(0.0f), centre = (float3)(0.0f), heading = (float3)(0.0f);
    for (int row = 0; row < ROWS; row++) {
        uint2 run = grid_row(grid, starts, place, row);
        for (uint j = run.x; j < run.y; j++) {
            float3 offset = (positions[j].xyz - position) * per_sight;
            float distance_squared = dot(offset, offset);
            if (!(distance_squared < 1.0f)) continue;
            float weight = 1.0f - distance_squared;
            seen += weight;
            centre += offset * weight;
            heading += velocities[j].xyz * weight;
            apart -= offset * (weight * weight * weight * rsqrt(distance_squared + 1e-4f));
        }
    }
    float per_seen = 1.0f / fmax(seen, 1.0f);

    // Separation is a sum and cohesion a mean, so that a flock settles at a density of its own.
    float3 acceleration = apart * (flock.separation / flock.company)
                        + centre * (flock.cohesion * per_seen)
                        + surroundings(flock, position) + pointer_force(pointer, position);
#if FORCES
    acceleration += scene_acceleration(forces, position, velocity, time, dt);
#endif
    velocity += (heading * per_seen - velocity) * fmin(flock.alignment * dt, 1.0f) + acceleration * dt;

    float speed = sqrt(dot(velocity, velocity));
    float paced = speed + (flock.speed - speed) * fmin(PACING * dt, 1.0f);
    velocity *= clamp(paced, SLOWEST * flock.speed, FASTEST * flock.speed) / fmax(speed, 1e-6f * flock.speed);
    position += velocity * dt;

    confine(grid.low.xyz, grid.high.xyz, &position, &velocity);
    next_positions[i] = (float4)(position, positions[i].w);
    float others = fmax(seen - 1.0f, 0.0f);
    next_velocities[i] = (float4)(velocity, others / (others + 2.0f * flock.company));
}
