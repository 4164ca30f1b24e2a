// The scene's solids as rays meet them. It follows physics/solids.cl, whose distances it uses.

enum { MATTE, GLASS, METAL };

#define FAR 1e30f

// The layout of the one in src/styles/surface/solids.rs.
typedef struct {
    float4 position;
    float4 x_axis, y_axis, z_axis;  // the solid's own axes, in the world
    float4 half_size;               // x is the radius of a sphere or a cylinder, or a mesh's scale
    float4 color;                   // for glass, the optical depth of a metre
    float4 origin_cell;             // a mesh's grid of distances, in the mesh's units; or half of a lathe's wall
    uint4 nodes_first;              // that grid's size or a lathe's points, and their place among the meshes' words
    uint shape, material;
    uint tree, tree_end;            // a mesh's hierarchy of boxes, in fours of words
} DrawnSolid;

typedef struct {
    global const DrawnSolid *all;
    int count;
    global const float4 *meshes;
} Solids;

// Where a ray meets a surface.
typedef struct {
    float3 normal;    // out of the solid or the liquid
    float distance;   // FAR if it meets none
    float curvature;  // 1 / metres
} Crossing;

float3 unit(float3 v) {
    return v * rsqrt(dot(v, v));
}

float3 along_own_axes(global const DrawnSolid *solid, float3 v) {
    return (float3)(dot(v, solid->x_axis.xyz), dot(v, solid->y_axis.xyz), dot(v, solid->z_axis.xyz));
}

// 1 over each component, and finite where that is 0.
float3 slowness_of(float3 direction) {
    return 1.0f / copysign(fmax(fabs(direction), 1e-12f), direction);
}

// The distances at which a line enters and leaves a box. It misses if the first is the greater.
float2 span_in_box(float3 origin, float3 slowness, float3 low, float3 high) {
    float3 to_low = (low - origin) * slowness, to_high = (high - origin) * slowness;
    float3 entries = min(to_low, to_high), exits = max(to_low, to_high);
    return (float2)(max(entries.x, max(entries.y, entries.z)), min(exits.x, min(exits.y, exits.z)));
}

// The outward normal of the face that is nearest to a point, for a box about the origin.
float3 face_normal(float3 p, float3 half_size) {
    float3 beyond = fabs(p) - half_size;
    float3 axis = beyond.z >= max(beyond.x, beyond.y) ? (float3)(0.0f, 0.0f, 1.0f)
                : beyond.y >= beyond.x                ? (float3)(0.0f, 1.0f, 0.0f)
                                                      : (float3)(1.0f, 0.0f, 0.0f);
    return copysign(axis, p);
}

// The same as span_in_box for a ball about the origin. With z = 0 it is for an endless cylinder.
float2 span_in_ball(float3 origin, float3 direction, float radius) {
    float squared = max(dot(direction, direction), 1e-20f), middle = -dot(origin, direction) / squared;
    float3 nearest = origin + direction * middle;
    float room = radius * radius - dot(nearest, nearest);
    return room > 0.0f ? middle + (float2)(-1.0f, 1.0f) * sqrt(room / squared) : (float2)(FAR, -FAR);
}

// Walks a mesh's hierarchy of boxes, which src/styles/surface/mesh.rs lays out, and tests the
// triangles by the method of Moeller and Trumbore (1997). Lengths are in the mesh's units.
Crossing cross_mesh(global const float4 *meshes, uint node, uint end, float3 origin, float3 direction, float limit) {
    Crossing nearest = {direction, limit, 0.0f};
    float3 slowness = slowness_of(direction);
    uint found = 0;
    float2 found_at = 0.0f;
    while (node < end) {
        uint4 low = ((global const uint4 *)meshes)[node], high = ((global const uint4 *)meshes)[node + 1];
        float2 span = span_in_box(origin, slowness, as_float4(low).xyz, as_float4(high).xyz);
        if (max(span.x, 0.0f) > min(span.y, nearest.distance)) {
            node += low.w;
            continue;
        }
        node += 2;
        for (uint i = 0; i < high.w; i++, node += 6) {
            float3 offset = origin - meshes[node].xyz, first = meshes[node + 1].xyz, second = meshes[node + 2].xyz;
            float3 p = cross(direction, second), q = cross(offset, first);
            float3 found_here = (float3)(dot(offset, p), dot(direction, q), dot(second, q)) / dot(first, p);
            // The margin leaves no crack between neighbours.
            bool is_within = found_here.x > -1e-4f && found_here.y > -1e-4f && found_here.x + found_here.y < 1.0001f;
            if (is_within && found_here.z > 0.0f && found_here.z < nearest.distance) {
                found = node, found_at = found_here.xy, nearest.distance = found_here.z;
            }
        }
    }
    if (found == 0) {
        nearest.distance = FAR;
        return nearest;
    }
    float3 flat = cross(meshes[found + 1].xyz, meshes[found + 2].xyz);
    float3 smooth = meshes[found + 3].xyz * (1.0f - found_at.x - found_at.y)
                  + meshes[found + 4].xyz * found_at.x + meshes[found + 5].xyz * found_at.y;
    // At an outline the smooth normal may face the other way, and so confuse inside and outside.
    nearest.normal = normalize(dot(flat, direction) * dot(smooth, direction) > 0.0f ? smooth : flat);
    nearest.curvature = meshes[found].w;
    return nearest;
}

// A ray's first crossing of a solid's surface, in either direction. One past `limit` may be missed.
Crossing cross_solid(const Solids *solids, int index, float3 world_origin, float3 world_direction, float limit) {
    global const DrawnSolid *solid = solids->all + index;
    float3 origin = along_own_axes(solid, world_origin - solid->position.xyz);
    float3 direction = along_own_axes(solid, world_direction), half_size = solid->half_size.xyz;
    Crossing crossing = {(float3)(0.0f, 0.0f, 1.0f), FAR, 0.0f};
    if (solid->shape == SHAPE_PLANE) {
        if (origin.z > 0.0f && direction.z < -1e-9f) crossing.distance = -origin.z / direction.z;
    } else if (solid->shape == SHAPE_MESH || solid->shape == SHAPE_LATHE) {
        float scale = half_size.x;
        crossing = cross_mesh(solids->meshes, solid->tree, solid->tree_end, origin / scale, direction, limit / scale);
        if (crossing.distance < FAR) crossing.distance *= scale;
        crossing.curvature /= scale;
    } else {
        // A sphere or a cylinder is its box, cut down by a ball.
        float2 span = span_in_box(origin, slowness_of(direction), -half_size, half_size), round = (float2)(-FAR, FAR);
        float3 radial = (float3)(1.0f, 1.0f, solid->shape == SHAPE_SPHERE ? 1.0f : 0.0f);
        if (solid->shape != SHAPE_BOX) round = span_in_ball(origin * radial, direction * radial, half_size.x);
        span = (float2)(max(span.x, round.x), min(span.y, round.y));
        if (span.x > span.y || span.y <= 0.0f) return crossing;
        crossing.distance = span.x > 0.0f ? span.x : span.y;
        float3 point = origin + direction * crossing.distance;
        bool is_round = solid->shape == SHAPE_SPHERE || crossing.distance == round.x || crossing.distance == round.y;
        crossing.normal = is_round ? normalize(point * radial) : face_normal(point, half_size);
        crossing.curvature = is_round ? 1.0f / half_size.x : 0.0f;
    }
    float3 n = crossing.normal;
    crossing.normal = solid->x_axis.xyz * n.x + solid->y_axis.xyz * n.y + solid->z_axis.xyz * n.z;
    return crossing;
}

// In metres, and negative inside.
float distance_to_solid(const Solids *solids, int index, float3 position) {
    global const DrawnSolid *solid = solids->all + index;
    float3 p = along_own_axes(solid, position - solid->position.xyz), half_size = solid->half_size.xyz;
    if (solid->shape == SHAPE_PLANE) return p.z;
    if (solid->shape == SHAPE_BOX) return box_surface(p, half_size).distance;
    if (solid->shape == SHAPE_SPHERE) return length(p) - half_size.x;
    if (solid->shape == SHAPE_CYLINDER) return cylinder_surface(p, half_size.x, half_size.z).distance;
    global const float *numbers = (global const float *)solids->meshes + solid->nodes_first.w;
    if (solid->shape == SHAPE_LATHE) return lathe_surface(p, solid->origin_cell.w, solid->nodes_first.x, numbers).distance;
    float3 in_cells = (p / half_size.x - solid->origin_cell.xyz) / solid->origin_cell.w;
    return grid_surface(in_cells, solid->nodes_first.xyz, numbers).distance * solid->origin_cell.w * half_size.x;
}
