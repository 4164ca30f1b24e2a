// What a substep of water does to each particle, and the passes that look at the solids.
//
// A particle is two float4s: its position and its tag, and its velocity and its foam.
//
// The host defines FIRST_TAG, which keeps the bits of a tag from being a denormal number, and
// MOST_SUBSTEPS.

// The cells that water may cross in a substep before the step is split, and the most for any drop.
#define USUAL_TRAVEL 6.0f
#define MOST_TRAVEL 15.0f
// How far, in cells, particles keep from a wall.
#define MARGIN 0.2f
// The fullness beside a solid from which particles are moved out of the crowd.
#define CROWDED 1.5f
#define WATER_DENSITY 1000.0f
// Particles that are in no cell are listed after the others, this many together.
#define ASIDE_TOGETHER 32u

#define SURROUNDINGS constant Forces *forces, constant Solid *solids, global const float *grids

uint id_of(float4 position) {
    return as_uint(position.w) - FIRST_TAG;
}

float3 tank_corner(Grid grid, float3 place) {
    return grid.origin_side.xyz + place * grid.cell_share.xyz;
}

// Water above an open tank is off the grid, and flies freely.
bool is_above_tank(Grid grid, float3 position) {
    return grid.aspect_open.w > 0.0f && position.z > tank_corner(grid, (float3)(grid.size.z - 1u)).z;
}

#if SOLIDS
// The distance to the solids as the grid sees them, and how much thicker that makes them. Pressure
// would pass through a wall that is thinner than a cell, so such a wall is widened to one. Each
// solid is judged alone: another that lies close behind it may leave a gap for the pressure.
float2 widened_distance(Grid grid, constant Solid *solids, global const float *grids, float3 position) {
    float2 nearest = (float2)(MAXFLOAT, 0.0f);
    KEEP_ROLLED
    for (int i = 0; i < SOLIDS; i++) {
        Surface surface = solid_surface(solids + i, grids, position);
        float widening = 0.0f;
        if (surface.distance <= 3.0f * grid.origin_side.w) {
            float width = 1.1f * dot(fabs(surface.normal), grid.cell_share.xyz);
            float3 behind = position - surface.normal * (surface.distance + width);
            widening = 0.5f * clamp(solid_surface(solids + i, grids, behind).distance, 0.0f, width);
        }
        if (surface.distance - widening < nearest.x) nearest = (float2)(surface.distance - widening, widening);
    }
    return nearest;
}

// A hollow corner of a solid can lie in cells that are all but shut. The flow carries particles in
// there, and the grid's shift is too weak to get them out, so the water would lose volume. This
// gives a way out, in cells: off the solid, and a little at random, to part those that have met.
float3 way_out_of_crowd(constant Solid *solids, global const float *grids, float4 position, float fullness) {
    uint sequence = random_start(id_of(position), as_uint(position.x), as_uint(position.y));
    float3 way = nearest_surface(solids, grids, position.xyz).normal + random_in_cube(&sequence);
    return way * (0.7f * fmin(fullness - CROWDED, 1.0f));
}
#endif

// Writes each node's widened distance. If solids move, it also writes the velocity of the nearest
// one across each face, in cells a substep.
kernel void water_find_solids(Grid grid, float dt, SURROUNDINGS, global float2 *nodes,
                              global float4 *solid_flows) {
    uint cell = get_global_id(0);
    if (cell >= grid.size.w) return;
#if SOLIDS
    float3 place = convert_float3(coordinates_of(grid, cell));
    nodes[cell] = widened_distance(grid, solids, grids, tank_corner(grid, place));
    if (!SOLIDS_MOVE) return;
    float3 flow = (float3)(0.0f);
    float least = MAXFLOAT;
    for (int i = 0; i < SOLIDS; i++) {
        float away = solid_surface(solids + i, grids, tank_corner(grid, place + 0.5f)).distance;
        if (away >= least) continue;
        least = away;
        // A rigid body's velocity along an axis does not vary along that axis.
        flow = solid_velocity(solids + i, tank_corner(grid, place + 0.5f));
    }
    solid_flows[cell] = (float4)(flow * dt / grid.cell_share.xyz, 0.0f);
#else
    nodes[cell] = (float2)(1e30f, 0.0f);
#endif
}

// Counts the particles in the tank that would cross too many cells in 1, 2, 3... substeps. The
// last count is of those whose numbers are not finite.
kernel void water_count_fast(uint count, Grid grid, float dt, global const float4 *positions,
                             global const float4 *velocities, global uint *counts) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float travel = length(velocities[i].xyz) * dt / grid.origin_side.w;
    if (!isfinite(travel)) atomic_inc(&counts[MOST_SUBSTEPS]);
    if (!(travel > USUAL_TRAVEL) || is_above_tank(grid, positions[i].xyz)) return;
    atomic_inc(&counts[(uint)fmin(travel / USUAL_TRAVEL, MOST_SUBSTEPS - 1.0f)]);
}

// Applies the forces, and gives the particle a ticket: its cell, and how many got there before it.
kernel void water_accelerate(uint count, Grid grid, Substep substep, Pointer pointer, SURROUNDINGS,
                             global const float4 *positions, global float4 *velocities,
                             global uint *counts, global uint2 *tickets) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float3 position = positions[i].xyz;
    uint aside = grid.size.w + i / ASIDE_TOGETHER;
    if (is_waiting(position)) {
        tickets[i] = (uint2)(aside, atomic_inc(&counts[aside]));
        return;
    }
    float4 velocity = velocities[i];
    float dt = substep.gravity_dt.w;
    float3 acceleration = substep.gravity_dt.xyz + pointer_force(pointer, position);
#if FORCES
    acceleration += scene_acceleration(forces, position, velocity.xyz, substep.time, dt);
#endif
    velocity.xyz += acceleration * dt;
    float speed = length(velocity.xyz), most = MOST_TRAVEL * grid.origin_side.w / dt;
    if (speed > most) velocity.xyz *= most / speed;
    velocities[i] = velocity;

    uint bin = is_above_tank(grid, position) ? aside : index_of(grid, convert_uint3(place_of(grid, position)));
    tickets[i] = (uint2)(bin, atomic_inc(&counts[bin]));
}

// Trilinear interpolation, where the value of a cell is at its whole-numbered coordinates.
float2 interpolate(Grid grid, global const float2 *plane, float3 place) {
    uint3 low = convert_uint3(place);
    float3 share = place - convert_float3(low);
    uint row = stride(grid, 1), slice = stride(grid, 2);
    global const float2 *at = plane + index_of(grid, low);
    float4 front = mix((float4)(at[0], at[1]), (float4)(at[slice], at[slice + 1u]), share.z);
    float4 back = mix((float4)(at[row], at[row + 1u]), (float4)(at[slice + row], at[slice + row + 1u]), share.z);
    float4 line = mix(front, back, share.y);
    return mix(line.lo, line.hi, share.x);
}

// Foam is air that the water has trapped. That happens near the surface, where water slips past
// the water around it, as when a wave breaks or a jet plunges (Ihmsen and others 2012).
float foam_after(float foam, Substep substep, float slip, float fullness) {
    float airiness = clamp(4.0f * (1.1f - fullness), 0.15f, 1.0f);
    return fmin(foam * substep.foam_kept + substep.foam_gain * airiness * fmax(slip - 0.25f, 0.0f), 1.0f);
}

// From the grid back to the particles. They move, and are written out in the order of the cells.
// `readings` gets each one's pressure in pascals, and the fullness around it.
kernel void water_move(uint first, uint end, Grid grid, Substep substep, Drains drains, SURROUNDINGS,
                       global const uint *order, global const float2 *faces,
                       global const float2 *centres, global const float2 *nodes,
                       global const float4 *positions, global const float4 *velocities,
                       global float4 *new_positions, global float4 *new_velocities,
                       global float2 *readings) {
    uint slot = first + get_global_id(0);
    if (slot >= end) return;
    uint i = order[slot];
    float4 position = positions[i], velocity = velocities[i];
    if (is_waiting(position.xyz) || is_in_drain(&drains, position.xyz)) {
        new_positions[slot] = (float4)((float3)(WAITING), position.w);
        new_velocities[slot] = (float4)(0.0f);
        readings[slot] = (float2)(0.0f);
        return;
    }
    float dt = substep.gravity_dt.w, side = grid.origin_side.w, slip = 0.0f;
    float3 p = position.xyz, v = velocity.xyz, drift = v;
    float3 place = place_of(grid, p);
    float2 reading = (float2)(0.0f);
    bool is_above = is_above_tank(grid, p);
    if (!is_above) {
        float3 between = place_among_centres(grid, place) - 0.5f;
        float2 x = interpolate(grid, faces + in_plane(grid, 0, 0u), (float3)(place.x, between.yz));
        float2 y = interpolate(grid, faces + in_plane(grid, 1, 0u), (float3)(between.x, place.y, between.z));
        float2 z = interpolate(grid, faces + in_plane(grid, 2, 0u), (float3)(between.xy, place.z));
        float3 to_speed = grid.cell_share.xyz / dt;
        drift = (float3)(x.x, y.x, z.x) * to_speed;
        v = substep.flip * v + (float3)(x.y, y.y, z.y) * to_speed;
        slip = distance(v, drift);
        reading = interpolate(grid, centres, between);
        reading.x *= WATER_DENSITY * (side / dt) * (side / dt);
    }

    bool has_moved = false;
#if SOLIDS
    float2 node = nodes[index_of(grid, convert_uint3(place))];
    if (SOLIDS_MOVE || is_above || node.x < length(drift) * dt + 3.0f * side) {
        if (reading.y > CROWDED && node.x < 1.5f * side) {
            drift += way_out_of_crowd(solids, grids, position, reading.y) * (side / dt);
        }
        float3 wanted = drift;
        move_among_solids(solids, grids, &p, &drift, MARGIN * side + (is_above ? 0.0f : node.y), dt);
        // What a solid took from the drift shows its normal. The particle may not go against that.
        float3 push = drift - wanted;
        if (dot(push, push) > 1e-12f) v += push * (fmax(dot(drift - v, push), 0.0f) / dot(push, push));
        has_moved = true;
    }
#endif
    if (!has_moved) p += drift * dt;

    float3 low = tank_corner(grid, (float3)(1.0f + MARGIN));
    float3 high = tank_corner(grid, convert_float3(grid.size.xyz) - (1.0f + MARGIN));
    if (grid.aspect_open.w > 0.0f) high.z = MAXFLOAT;
    v = select(v, (float3)(0.0f), ((p < low) & (v < 0.0f)) | ((p > high) & (v > 0.0f)));
    new_positions[slot] = (float4)(fmin(fmax(p, low), high), position.w);
    new_velocities[slot] = (float4)(v, foam_after(velocity.w, substep, slip, reading.y));
    readings[slot] = reading;
}

kernel void water_mark_waiting(uint count, global const float4 *positions, global uint *marks) {
    uint i = get_global_id(0);
    if (i < count) marks[id_of(positions[i])] = is_waiting(positions[i].xyz);
}

// `ranks` holds, for each id, how many particles with lower ids are waiting.
kernel void water_pour(uint count, uint born, Births births, global const uint *ranks,
                       global float4 *positions, global float4 *velocities) {
    uint i = get_global_id(0);
    if (i >= count || !is_waiting(positions[i].xyz)) return;
    uint rank = ranks[id_of(positions[i])];
    if (rank >= born) return;
    float3 position, velocity;
    tap_birth(&births, rank, &position, &velocity);
    // Each is set back by its own share of a spacing. Otherwise a jet would part into discs as it falls.
    float setback = unit_interval((rank + births.jets[0].first_disc) * 0xc13fa9a9u) * births.jets[0].front_spacing.w;
    positions[i].xyz = position - velocity * (setback / fmax(length(velocity), 1e-30f));
    velocities[i] = (float4)(velocity, 0.0f);
}

// `tints` is indexed by id. A vertex's level is 1 for clear water and 0 for foam.
kernel void water_publish(uint count, uint has_tints, uint in_order, global const float4 *positions,
                          global const float4 *velocities, global const uint *tints,
                          global Vertex *vertices) {
    uint i = get_global_id(0);
    if (i >= count) return;
    float4 position = positions[i], velocity = velocities[i];
    uint id = id_of(position), tint = has_tints ? tints[id] : PLAIN_TINT;
    if (is_waiting(position.xyz)) {
        store_vertex(&vertices[in_order ? id : i], (float3)(0.0f), -1.0f, velocity.xyz, tint);
    } else {
        store_vertex(&vertices[in_order ? id : i], position.xyz, 1.0f - velocity.w, velocity.xyz, tint);
    }
}

// Writes a record for each id from `first` up to `end`: its position, velocity and readings.
kernel void water_collect(uint count, uint first, uint end, global const float4 *positions,
                          global const float4 *velocities, global const float2 *readings,
                          global float4 *records) {
    uint i = get_global_id(0);
    if (i >= count) return;
    uint id = id_of(positions[i]);
    if (id < first || id >= end) return;
    global float4 *record = records + 3u * (id - first);
    record[0] = positions[i];
    record[1] = velocities[i];
    record[2] = (float4)(readings[i], 0.0f, 0.0f);
}
