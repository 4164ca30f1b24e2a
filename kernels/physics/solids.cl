// The scene's solids, as signed distance fields for any model to include:
//
//     solid_surface      the distance to one solid, and its normal
//     nearest_surface    the same for the nearest of them all
//     solid_velocity     the velocity of a solid at a point
//     move_among_solids  moves a particle for a step, bouncing off all that is in its way
//
// The host defines SOLIDS, their count, SHAPES, with a bit for each shape in use, and the flag
// SOLIDS_MOVE. What is not used is compiled out. `Solid` has the layout of the one in
// src/physics/surroundings/solids.rs, which is also the CPU reference. `grids` holds the distance
// grids of the meshes and the profiles of the lathes, one after another.
//
// A solid that moves is given as it stands at the start of the step, with the steady velocity and
// spin that take it to where it stands at the end.

enum { SHAPE_BOX, SHAPE_PLANE, SHAPE_SPHERE, SHAPE_CYLINDER, SHAPE_MESH, SHAPE_LATHE };

typedef struct {
    float4 position_bounce;  // it spins about this position
    float4 x_axis_friction;  // the solid's own axes, in the world
    float4 y_axis_cell;      // the spacing of a mesh's grid, or half of a lathe's wall, in metres
    float4 z_axis_reach;     // a bound on the coordinates that its distance is worked out from
    float4 half_size;        // x is the radius of a sphere or a cylinder; a mesh has its first node here
    uint4 nodes_first;       // a grid's nodes along each axis, or a lathe's points; its place in `grids`
    uint4 shape;
    float4 velocity;         // of its position, m/s
    float4 spin;             // radians a second about the axis that it points along; w is its length
} Solid;

typedef struct {
    float3 normal;   // a unit vector, out of the solid
    float distance;  // in metres; negative inside
} Surface;

#if SOLIDS

// The most straight moves in a step. A particle that needs more stops short, so it never tunnels.
#define MAX_MOVES 128
// Particles are kept this far from a surface, as a share of their coordinates. It is some thirty
// times the rounding error, so that rounding cannot put one on the wrong side.
#define SKIN 4e-6f
// Intel's compiler would unroll these nested loops, and then take minutes over the result.
#ifdef cl_intel_subgroups
#define KEEP_ROLLED _Pragma("unroll 1")
#else
#define KEEP_ROLLED
#endif

bool has_shape(constant Solid *solid, uint shape) {
    return (SHAPES >> shape & 1) && (SHAPES == 1 << shape || solid->shape.x == shape);
}

Surface surface_towards(float3 direction, float distance) {
    float norm = length(direction);
    Surface surface = {norm > 0.0f ? direction / norm : (float3)(0.0f, 0.0f, 1.0f), distance};
    return surface;
}

Surface box_surface(float3 p, float3 half_size) {
    float3 beyond = fabs(p) - half_size;
    float most = fmax(beyond.x, fmax(beyond.y, beyond.z));
    if (most > 0.0f) {
        float3 outside = fmax(beyond, 0.0f);
        return surface_towards(copysign(outside, p), length(outside));
    }
    float3 axis = most == beyond.z ? (float3)(0.0f, 0.0f, 1.0f)
                : most == beyond.y ? (float3)(0.0f, 1.0f, 0.0f)
                                   : (float3)(1.0f, 0.0f, 0.0f);
    Surface surface = {copysign(axis, p), most};
    return surface;
}

// In the plane through the axis and the point, a cylinder is a rectangle.
Surface cylinder_surface(float3 p, float radius, float half_height) {
    float from_axis = length(p.xy);
    float2 outwards = from_axis > 0.0f ? p.xy / from_axis : (float2)(1.0f, 0.0f);
    Surface surface = box_surface((float3)(from_axis, 0.0f, p.z), (float3)(radius, MAXFLOAT, half_height));
    surface.normal.xy = outwards * surface.normal.x;
    return surface;
}

// Trilinear interpolation in a grid of distances, and its gradient. All lengths are in cells.
Surface grid_surface(float3 p, uint3 nodes, global const float *grid) {
    float3 within = fmin(fmax(p, 0.0f), convert_float3(nodes - 1));
    uint3 cell = min(convert_uint3(within), nodes - 2);
    float3 share = within - convert_float3(cell);
    uint row = nodes.x, slice = nodes.x * nodes.y;
    global const float *at = grid + (cell.z * slice + cell.y * row + cell.x);
    float4 below = (float4)(at[0], at[1], at[row], at[row + 1]);
    float4 above = (float4)(at[slice], at[slice + 1], at[slice + row], at[slice + row + 1]);

    float4 square = mix(below, above, share.z), rise = above - below;
    float2 along_x = mix(square.lo, square.hi, share.y), along_y = mix(square.even, square.odd, share.x);
    float2 rise_along_x = mix(rise.lo, rise.hi, share.y);
    float3 gradient = (float3)(along_x.y - along_x.x, along_y.y - along_y.x,
                               mix(rise_along_x.x, rise_along_x.y, share.x));
    float distance = mix(along_x.x, along_x.y, share.x);

    // The mesh is within the grid, so from outside it is at least the hypotenuse away.
    float3 outside = p - within;
    float squared = dot(outside, outside);
    if (squared > 0.0f) {
        return surface_towards(outside + gradient * distance, sqrt(squared + distance * distance));
    }
    return surface_towards(gradient, distance);
}

// In the plane through the axis and the point, a lathe is all that lies within half of its wall
// from a chain of line segments.
Surface lathe_surface(float3 p, float half_wall, uint points, global const float *profile) {
    float from_axis = length(p.xy), least = MAXFLOAT;
    float2 point = (float2)(from_axis, p.z), from = vload2(0, profile), away = (float2)(0.0f);
    KEEP_ROLLED
    for (uint i = 1; i < points; i++) {
        float2 to = vload2(i, profile), along = to - from, offset = point - from;
        offset -= along * fmin(fmax(dot(offset, along) / dot(along, along), 0.0f), 1.0f);
        float squared = dot(offset, offset);
        away = squared < least ? offset : away;
        least = fmin(squared, least);
        from = to;
    }
    float2 outwards = from_axis > 0.0f ? p.xy / from_axis : (float2)(1.0f, 0.0f);
    return surface_towards((float3)(outwards * away.x, away.y), sqrt(least) - half_wall);
}

Surface solid_surface(constant Solid *solid, global const float *grids, float3 position) {
    float3 x = solid->x_axis_friction.xyz, y = solid->y_axis_cell.xyz, z = solid->z_axis_reach.xyz;
    float3 offset = position - solid->position_bounce.xyz, half_size = solid->half_size.xyz;
    float3 p = (float3)(dot(offset, x), dot(offset, y), dot(offset, z));
    Surface surface = {(float3)(0.0f, 0.0f, 1.0f), p.z};  // a plane's
    if (has_shape(solid, SHAPE_BOX)) {
        surface = box_surface(p, half_size);
    } else if (has_shape(solid, SHAPE_SPHERE)) {
        surface = surface_towards(p, length(p) - half_size.x);
    } else if (has_shape(solid, SHAPE_CYLINDER)) {
        surface = cylinder_surface(p, half_size.x, half_size.z);
    } else if (has_shape(solid, SHAPE_MESH)) {
        float cell = solid->y_axis_cell.w;
        surface = grid_surface((p - half_size) / cell, solid->nodes_first.xyz, grids + solid->nodes_first.w);
        surface.distance *= cell;
    } else if (has_shape(solid, SHAPE_LATHE)) {
        surface = lathe_surface(p, solid->y_axis_cell.w, solid->nodes_first.x, grids + solid->nodes_first.w);
    }
    surface.normal = x * surface.normal.x + y * surface.normal.y + z * surface.normal.z;
    return surface;
}

Surface nearest_surface(constant Solid *solids, global const float *grids, float3 position) {
    Surface nearest = solid_surface(solids, grids, position);
    KEEP_ROLLED
    for (int i = 1; i < SOLIDS; i++) {
        Surface surface = solid_surface(solids + i, grids, position);
        if (surface.distance < nearest.distance) nearest = surface;
    }
    return nearest;
}

// The velocity of the solid's material at a point, or of material that would be there, in m/s.
float3 solid_velocity(constant Solid *solid, float3 position) {
    if (!SOLIDS_MOVE) return (float3)(0.0f);
    return solid->velocity.xyz + cross(solid->spin.xyz, position - solid->position_bounce.xyz);
}

// How far a particle may surely go in a step without meeting the solid, given its distance now.
float leeway(constant Solid *solid, float3 position, float distance, float dt) {
    if (!SOLIDS_MOVE) return 0.8f * distance;
    return 0.8f * distance - (length(solid_velocity(solid, position)) + solid->spin.w * fabs(distance)) * dt;
}

// A vector, turned as the solid turns in a time (Rodrigues' formula).
float3 turned_with(constant Solid *solid, float3 vector, float time) {
    if (!SOLIDS_MOVE || solid->spin.w == 0.0f) return vector;
    float3 axis = solid->spin.xyz / solid->spin.w, across = cross(axis, vector);
    float angle = solid->spin.w * time, half_sine = sin(0.5f * angle);
    return vector + across * sin(angle) + cross(axis, across) * (2.0f * half_sine * half_sine);
}

// A particle as the solid sees it, `elapsed` seconds into the step: its position relative to the
// solid's pose at the start of the step, and its velocity relative to the solid.
typedef struct { float3 position, velocity; } Relative;

Relative relative_to(constant Solid *solid, float3 position, float3 velocity, float elapsed) {
    Relative it = {position, velocity};
    if (SOLIDS_MOVE) {
        float3 pivot = solid->position_bounce.xyz, shifted = position - solid->velocity.xyz * elapsed;
        it.position = pivot + turned_with(solid, shifted - pivot, -elapsed);
        it.velocity = turned_with(solid, velocity - solid_velocity(solid, shifted), -elapsed);
    }
    return it;
}

// The relative velocity after a hit. Friction takes at most its coefficient times the normal impulse.
float3 rebound(constant Solid *solid, float3 velocity, float3 normal) {
    float approach = -dot(velocity, normal), bounce = solid->position_bounce.w;
    if (!(approach > 0.0f)) return velocity;
    float3 sliding = velocity + normal * approach;
    float speed = length(sliding), braking = solid->x_axis_friction.w * (1.0f + bounce) * approach;
    return sliding * (speed > braking ? 1.0f - braking / speed : 0.0f) + normal * (bounce * approach);
}

// How far a particle of this radius may go along a unit vector, up to `wanted`, when it is `gap`
// from a mesh or a lathe. It is sphere tracing (Hart 1996), with a margin for a grid's error.
float traced_path(constant Solid *solid, global const float *grids, float3 position,
                  float3 direction, float radius, float gap, float wanted) {
    float stride = solid->y_axis_cell.w + radius;
    if (0.8f * gap >= fmin(stride, wanted)) return 0.8f * gap;
    // Close by, it goes half of the thinnest wall at a time. It must not end up so deep that the
    // nearest way out is on the other side.
    float path = fmin(stride, wanted);
    KEEP_ROLLED
    for (int i = 0; i < 3; i++) {
        float ahead = solid_surface(solid, grids, position + direction * path).distance - radius;
        if (ahead > -0.15f * stride) break;
        path *= 0.5f;
    }
    return path;
}

// For how long, up to `time`, a particle may fly on without crossing the solid's surface.
// It is negative if the particle cannot come near the solid at all.
float free_time(constant Solid *solid, global const float *grids, Relative it, float radius,
                float skin, float time) {
    Surface surface = solid_surface(solid, grids, it.position);
    float gap = surface.distance - radius, speed = length(it.velocity), wanted = speed * time;
    // Seen from a solid that spins, a straight path bends, by the Coriolis and centrifugal terms.
    float spin = SOLIDS_MOVE ? solid->spin.w : 0.0f;
    float bend = spin * (2.0f * speed + spin * (distance(it.position, solid->position_bounce.xyz) + wanted));
    if (0.8f * gap > wanted + 0.5f * bend * time * time + skin) return -1.0f;

    float closing = -dot(it.velocity, surface.normal), room = fmax(gap - 0.5f * skin, 0.25f * skin);
    if (has_shape(solid, SHAPE_MESH) || has_shape(solid, SHAPE_LATHE)) {
        if (speed > 0.0f) {
            float path = traced_path(solid, grids, it.position, it.velocity / speed, radius, gap, wanted);
            if (path < wanted) time = path / speed;
        }
        closing = 0.0f;
        room = 0.15f * (room + solid->y_axis_cell.w);
    } else if (closing > 0.0f) {
        // The other shapes are convex, so each lies wholly behind its tangent plane.
        time = fmin(time, room / closing);
    }
    if (bend > 0.0f) {
        // The root of closing t + bend t^2 / 2 = room. A ball may dip in a little, and be pushed out.
        room += 0.25f * radius;
        float root = sqrt(closing * closing + 2.0f * bend * room);
        time = fmin(time, closing > 0.0f ? 2.0f * room / (root + closing) : (root - closing) / bend);
    }
    return time;
}

// Moves a ball, or a point if the radius is 0, at its velocity for a time, which begins `elapsed`
// seconds into the step. This is conservative advancement: each move is one that cannot cross a
// surface, however thin the solid.
void move_among_solids_from(constant Solid *solids, global const float *grids, float3 *position,
                            float3 *velocity, float radius, float elapsed, float time) {
    float3 p = *position, v = *velocity;
    int limiting = 0;
    KEEP_ROLLED
    for (int move = 0; move < MAX_MOVES && time > 0.0f; move++) {
        float reach = length(p) + length(v) * time, taken = time;
        bool is_clear = true;
        KEEP_ROLLED
        for (int i = 0; i < SOLIDS; i++) {
            float skin = SKIN * (reach + solids[i].z_axis_reach.w);
            float limit = free_time(solids + i, grids, relative_to(solids + i, p, v, elapsed), radius, skin, time);
            if (limit < 0.0f) continue;
            is_clear = false;
            limiting = limit < taken ? i : limiting;
            taken = fmin(taken, limit);
        }
        p += v * taken;
        time -= taken;
        elapsed += taken;
        if (is_clear) break;
        KEEP_ROLLED
        for (int i = 0; i < SOLIDS; i++) {
            Relative it = relative_to(solids + i, p, v, elapsed);
            Surface surface = solid_surface(solids + i, grids, it.position);
            float depth = SKIN * (reach + solids[i].z_axis_reach.w) + radius - surface.distance;
            if (depth > 0.0f) {
                p += turned_with(solids + i, surface.normal * depth, elapsed);
                float3 after = rebound(solids + i, it.velocity, surface.normal);
                v = SOLIDS_MOVE ? v + turned_with(solids + i, after - it.velocity, elapsed) : after;
            }
        }
    }
    if (SOLIDS_MOVE && time > 0.0f) {
        // Out of moves, it rides with the solid that held it up, which would otherwise run it over.
        constant Solid *solid = solids + limiting;
        float3 pivot = solid->position_bounce.xyz + solid->velocity.xyz * elapsed;
        p = pivot + solid->velocity.xyz * time + turned_with(solid, p - pivot, time);
    }
    *position = p;
    *velocity = v;
}

// The same from the start of the step.
void move_among_solids(constant Solid *solids, global const float *grids, float3 *position,
                       float3 *velocity, float radius, float time) {
    move_among_solids_from(solids, grids, position, velocity, radius, 0.0f, time);
}

#endif
