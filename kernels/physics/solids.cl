// The scene's solids, as signed distance fields for any model to include:
//
//     solid_surface      the distance to one solid, and its normal
//     nearest_surface    the same for the nearest of them all
//     move_among_solids  moves a particle for a step, bouncing off all that is in its way
//
// The host defines SOLIDS, their count, and SHAPES, with a bit for each shape in use. The rest is
// compiled out. `Solid` has the layout of the one in src/physics/surroundings/solids.rs, which is
// also the CPU reference. `grids` holds the distance grids of the meshes, one after another.

enum { SHAPE_BOX, SHAPE_PLANE, SHAPE_SPHERE, SHAPE_CYLINDER, SHAPE_MESH };

typedef struct {
    float4 position_bounce;  // a mesh's position is that of its grid's first node
    float4 x_axis_friction;  // the solid's own axes, in the world
    float4 y_axis_cell;      // the spacing of a mesh's grid, in metres
    float4 z_axis_reach;     // a bound on the coordinates that its distance is worked out from
    float4 half_size;        // x is the radius of a sphere or a cylinder
    uint4 nodes_first;       // a grid's nodes along each axis, and where in `grids` it begins
    uint4 shape;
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
        surface = grid_surface(p / cell, solid->nodes_first.xyz, grids + solid->nodes_first.w);
        surface.distance *= cell;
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

// The velocity after a hit. Friction takes at most its coefficient times the normal impulse.
float3 rebound(constant Solid *solid, float3 velocity, float3 normal) {
    float approach = -dot(velocity, normal), bounce = solid->position_bounce.w;
    if (!(approach > 0.0f)) return velocity;
    float3 sliding = velocity + normal * approach;
    float speed = length(sliding), braking = solid->x_axis_friction.w * (1.0f + bounce) * approach;
    return sliding * (speed > braking ? 1.0f - braking / speed : 0.0f) + normal * (bounce * approach);
}

// How far a particle of this radius may go along a unit vector, up to `wanted`, when it is `gap`
// from a mesh. It is sphere tracing (Hart 1996), with a margin for the grid's error.
float free_path_by_mesh(constant Solid *solid, global const float *grids, float3 position,
                        float3 direction, float radius, float gap, float wanted) {
    float cell = solid->y_axis_cell.w;
    if (0.8f * gap >= fmin(cell, wanted)) return 0.8f * gap;
    // Close by, it goes a cell at a time: half of the thinnest wall. It must not end up so deep
    // that the nearest way out is on the other side.
    float path = fmin(cell, wanted);
    KEEP_ROLLED
    for (int i = 0; i < 3; i++) {
        float ahead = solid_surface(solid, grids, position + direction * path).distance - radius;
        if (ahead > -0.15f * cell) break;
        path *= 0.5f;
    }
    return path;
}

// Moves a ball, or a point if the radius is 0, at its velocity for a time. This is conservative
// advancement: each move is one that cannot cross a surface, however thin the solid.
void move_among_solids(constant Solid *solids, global const float *grids, float3 *position,
                       float3 *velocity, float radius, float time) {
    float3 p = *position, v = *velocity;
    KEEP_ROLLED
    for (int move = 0; move < MAX_MOVES && time > 0.0f; move++) {
        float speed = length(v), wanted = speed * time, path = wanted;
        float3 direction = speed > 0.0f ? v / speed : v;
        float reach = length(p) + wanted;
        bool is_clear = true;
        KEEP_ROLLED
        for (int i = 0; i < SOLIDS; i++) {
            Surface surface = solid_surface(solids + i, grids, p);
            float gap = surface.distance - radius, skin = SKIN * (reach + solids[i].z_axis_reach.w);
            if (0.8f * gap > wanted + skin) continue;
            is_clear = false;
            if (has_shape(solids + i, SHAPE_MESH)) {
                path = fmin(path, free_path_by_mesh(solids + i, grids, p, direction, radius, gap, wanted));
            } else {
                // The other shapes are convex, so each lies wholly behind its tangent plane.
                float closing = -dot(direction, surface.normal);
                if (closing > 0.0f) path = fmin(path, fmax(gap - 0.5f * skin, 0.25f * skin) / closing);
            }
        }
        float taken = path < wanted ? path / speed : time;
        p += v * taken;
        time -= taken;
        if (is_clear) break;
        KEEP_ROLLED
        for (int i = 0; i < SOLIDS; i++) {
            Surface surface = solid_surface(solids + i, grids, p);
            float depth = SKIN * (reach + solids[i].z_axis_reach.w) + radius - surface.distance;
            if (depth > 0.0f) {
                p += surface.normal * depth;
                v = rebound(solids + i, v, surface.normal);
            }
        }
    }
    *position = p;
    *velocity = v;
}

#endif
