// Following a ray through air, liquid and glass. The sun's rays and the eye's both use this.

#define GLASS_INDEX 1.5f
// The optical depth of one particle spacing of pure foam.
#define FOAM_THICKNESS 0.8f
#define RIPPLES 9
// The periods of the longest ripple after which all of them repeat.
#define RIPPLE_REPEAT 9
// The most samples along one straight ray.
#define MOST_SAMPLES 1024

// What a ray is in, or what it meets. From 0 up it is the solid with that index.
enum { AIR = -1, LIQUID = -2, FLOOR = -3, BACKDROP = -4 };

// The layout of the one in src/styles/surface/optics.rs.
typedef struct {
    float4 absorption_scattering;  // of the liquid, as the optical depths of a metre
    float4 color_index;            // the liquid's own colour, and its index of refraction
    float4 droplet_color;
    float4 tank_color;             // of the floor within the walls
    float4 floor_color_tile;       // w: the side of a tile, in metres
    float4 to_sun_daylight;        // w: the strength of the sun and the sky
    float4 lamp, lamp_position;
    float4 target_distance;        // the camera's
    float4 origins[3];             // these take (x, y, 1), from -1 to 1 across the picture, to a ray
    float4 directions[3];
    float2 map_corner;             // of the map of sunlight, on the floor
    int2 map_size;
    float map_scale;               // texels for each metre
    float ceiling;                 // a height that is above all that casts a shadow
    float floor_level;
    float pane_top;                // the height up to which the tank's walls are drawn
    float focal_pixels;
    float brightness;
    int solid_count;
    int sky_side;
    int has_floor, has_sky, has_backdrop;
    int draws_solids;              // or else they are in the backdrop already
    float ripple_slope;
    float ripple_length;           // of the longest, in metres
    float ripple_turns;            // how often that one has risen and fallen, from 0 to RIPPLE_REPEAT
} Optics;

typedef struct {
    const Grid *grid;
    const Optics *optics;
    global const uint *field;
    global const uchar *clearances;
    Solids solids;
} World;

// A ray stands for a narrow cone (Amanatides 1984), by which textures and the sun are filtered.
typedef struct {
    float3 origin, direction;
    float3 weight;  // the share of its light that reaches the eye, or that is left of the sun's
    float width;    // metres
    float spread;   // radians
    int medium;
} Ray;

typedef struct {
    Crossing crossing;
    int what;          // AIR if it is nothing
    float foam;        // the optical depth of the foam on the way
    float foam_start;  // the mean distance at which that foam stops light
} Hit;

// A length that is too small to see, and well above the rounding of positions.
float hair(const World *world) {
    return 0.02f * world->grid->low_voxel.w;
}

int medium_at(const World *world, float3 position) {
    float3 unbounded = grid_from_world(world->grid, position), point = inner_point(world->grid, unbounded);
    float3 outside = unbounded - point;
    return dot(outside, outside) < 1e-5f && shares_at(world->grid, world->field, point).x > SURFACE_LEVEL ? LIQUID : AIR;
}

// Tilts a normal by waves that are finer than the model resolves. They are only shading. As on deep
// water, a wave's frequency goes as 1 over the root of its length. Those that are too short for a
// cone of this width to see are left out.
float3 rippled(const Optics *optics, float3 position, float3 normal, float strength, float width) {
    float2 place = position.xy / optics->ripple_length, slope = 0.0f, heading = (float2)(0.8f, 0.6f);
    // Bending the fronts keeps the waves from forming a regular net.
    place += 0.3f * native_sin(place.yx * 1.1f + 1.7f * native_sin(place * 0.53f));
    for (int i = 0; i < RIPPLES; i++) {
        float frequency = (float)(RIPPLE_REPEAT + i) / RIPPLE_REPEAT, crests = frequency * frequency;
        float turns = dot(place, heading) * crests - frequency * optics->ripple_turns + 0.37f * i * i;
        float seen = clamp(1.5f - 6.0f * width * crests / optics->ripple_length, 0.0f, 1.0f);
        slope += heading * (seen / frequency * native_sin(2.0f * M_PI_F * (turns - floor(turns))));
        // The golden angle.
        heading = (float2)(-0.7374f * heading.x - 0.6755f * heading.y, 0.6755f * heading.x - 0.7374f * heading.y);
    }
    return unit(normal + (float3)(slope * (optics->ripple_slope * strength * normal.z), 0.0f));
}

// Marches through the grid until the ray enters or leaves the liquid, or has gone as far as `limit`.
Hit cross_liquid(const World *world, const Ray *ray, float limit) {
    const Grid *grid = world->grid;
    Hit hit = {{ray->direction, FAR, 0.0f}, LIQUID, 0.0f, 0.0f};
    float3 low = grid->low_voxel.xyz, high = grid->high_spacing.xyz;
    float2 span = span_in_box(ray->origin, slowness_of(ray->direction), low, high);
    float start = max(span.x, 0.0f), voxel = grid->low_voxel.w;
    bool is_inside = ray->medium == LIQUID;
    if (!is_inside && start >= min(span.y, limit)) return hit;

    // Distances now count from the start, so that they stay precise when the eye is far away.
    float3 origin = grid_from_world(grid, ray->origin + ray->direction * start);
    float3 direction = ray->direction * grid->scale_counts.xyz, slowness = slowness_of(direction);
    float end = max(min(span.y, limit) - start, 0.0f), side = is_inside ? 1.0f : -1.0f;
    float foam_per_metre = is_inside ? FOAM_THICKNESS / grid->high_spacing.w : 0.0f, stopped = 0.0f;
    // The last two samples: a distance, and how far the field there is on the ray's own side.
    float2 before = 0.0f, here = 0.0f;
    bool has_crossed = false;
    for (int i = 0; i < MOST_SAMPLES; i++) {
        float3 point = inner_point(grid, origin + direction * here.x);
        int3 brick = as_int3(as_uint3(convert_int3(point)) / BRICK);
        int clearance = world->clearances[index_of(brick, grid->bricks)];
        float2 shares = shares_at(grid, world->field, point);
        here.y = (shares.x - SURFACE_LEVEL) * side;
        // A ray that has just left the surface may still seem to be on the other side of it.
        has_crossed = here.y < 0.0f && (i > 0 || (!is_inside && span.x > 0.0f));
        if (has_crossed || here.x >= end || hit.foam > 6.0f) break;

        float stride = voxel * clamp(2.6f * here.y, 0.6f, 1.3f);
        if (clearance > 0) {
            float3 first = convert_float3((brick - (clearance - 1)) * BRICK), last = convert_float3((brick + clearance) * BRICK);
            stride = max(stride, span_in_box(point, slowness, first, last).y + 0.05f * voxel);
        }
        stride = min(stride, end - here.x);
        float foam = max(shares.y - LEAST_FOAM, 0.0f);
        if (is_inside && foam > 0.0f) {
            float thickness = foam * (0.15f + foam) * foam_per_metre * stride;
            float stops = thickness / (1.0f + hit.foam * (1.0f + hit.foam));
            hit.foam += thickness, stopped += stops, hit.foam_start += stops * here.x;
        }
        before = (float2)(here.x, max(here.y, 1e-4f));
        here.x = stride < end - here.x ? here.x + stride : end;
    }
    hit.foam_start /= max(stopped, 1e-9f);

    bool is_at_wall = has_crossed ? here.x == 0.0f : is_inside && span.y < limit;
    if (has_crossed && !is_at_wall) {
        // The method of false position.
        float found = 0.0f;
        float2 shares = 0.0f;
        for (int i = 0; i < 3; i++) {
            found = mix(before.x, here.x, before.y / (before.y - here.y));
            shares = shares_at(grid, world->field, inner_point(grid, origin + direction * found));
            float value = (shares.x - SURFACE_LEVEL) * side;
            if (value < 0.0f) here = (float2)(found, value); else before = (float2)(found, value);
        }
        found = mix(before.x, here.x, before.y / (before.y - here.y));
        float4 shape = normal_and_curvature(grid, world->field, inner_point(grid, origin + direction * found));
        hit.crossing.normal = shape.xyz, hit.crossing.distance = start + found, hit.crossing.curvature = shape.w / voxel;
        // Liquid at rest has no ripples.
        float strength = smoothstep(0.03f, 0.35f, shares.y / (MOVING * SURFACE_LEVEL));
        if (strength * world->optics->ripple_slope > 0.0f && shape.z > 0.0f) {
            float3 position = ray->origin + ray->direction * hit.crossing.distance;
            hit.crossing.normal = rippled(world->optics, position, shape.xyz, strength, ray->width + ray->spread * hit.crossing.distance);
        }
    } else if (is_at_wall) {
        hit.crossing.distance = is_inside ? max(span.y, 0.0f) : start;
        float3 point = ray->origin + ray->direction * hit.crossing.distance;
        hit.crossing.normal = face_normal(point - 0.5f * (low + high), 0.5f * (high - low));
    }
    return hit;
}

// The first thing that a ray meets.
Hit nearest_hit(const World *world, const Ray *ray) {
    Hit hit = {{(float3)(0.0f, 0.0f, 1.0f), FAR, 0.0f}, AIR, 0.0f, 0.0f};
    float height = ray->origin.z - world->optics->floor_level;
    if (world->optics->has_floor && height > -hair(world) && ray->direction.z < -1e-9f) {
        hit.what = FLOOR;
        // A solid that is flush with the floor covers it.
        hit.crossing.distance = (height + 2.0f * hair(world)) / -ray->direction.z;
    }
    for (int i = 0; i < world->solids.count; i++) {
        Crossing crossing = cross_solid(&world->solids, i, ray->origin, ray->direction, hit.crossing.distance);
        // Where two pieces of glass overlap, only the first that the ray entered counts.
        bool is_leaving = dot(crossing.normal, ray->direction) > 0.0f;
        bool counts = i == ray->medium || (!is_leaving && (ray->medium < 0 || world->solids.all[i].material != GLASS));
        if (counts && crossing.distance < hit.crossing.distance) hit.crossing = crossing, hit.what = i;
    }
    if (hit.what == FLOOR) hit.crossing.distance = max(height, 0.0f) / -ray->direction.z;
    if (ray->medium >= 0) return hit;

    // Liquid that all but touches a solid is taken to touch it.
    float reach = hit.crossing.distance - (ray->medium == LIQUID ? 0.3f * world->grid->low_voxel.w : hair(world));
    Hit liquid = cross_liquid(world, ray, reach);
    if (liquid.crossing.distance < FAR) return liquid;
    hit.foam = liquid.foam, hit.foam_start = liquid.foam_start;
    return hit;
}

// The share of light that a surface reflects beyond what it does head on: Schlick's approximation.
float grazing(float facing) {
    float slant = 1.0f - clamp(facing, 0.0f, 1.0f);
    return slant * slant * slant * slant * slant;
}

bool is_transparent(const World *world, int what) {
    return what == LIQUID || (what >= 0 && world->solids.all[what].material == GLASS);
}

// The share of light that a stretch of a medium does not absorb: Beer's law.
float3 transmittance(const World *world, int medium, float distance) {
    if (medium == AIR) return 1.0f;
    float3 absorption = medium == LIQUID ? world->optics->absorption_scattering.xyz : world->solids.all[medium].color.xyz;
    return native_exp(-absorption * distance);
}

float index_of_refraction(const World *world, int medium) {
    return medium == AIR ? 1.0f : medium == LIQUID ? world->optics->color_index.w : GLASS_INDEX;
}

// Moves a ray to the transparent surface that it has hit, and splits it in two by the laws of Snell
// and Fresnel. The stronger part stays in `ray`, and the weaker is returned.
Ray split_at_surface(const World *world, Ray *ray, const Hit *hit) {
    float3 point = ray->origin + ray->direction * hit->crossing.distance;
    float3 normal = hit->what == ray->medium ? -hit->crossing.normal : hit->crossing.normal;
    float cos_in = -dot(ray->direction, normal);
    // A smooth normal can face away from a grazing ray.
    if (cos_in < 0.02f) {
        normal = unit(normal + ray->direction * (cos_in - 0.02f));
        cos_in = max(-dot(ray->direction, normal), 0.0f);
    }
    int beyond = hit->what != ray->medium ? hit->what : hit->what == LIQUID ? AIR : medium_at(world, point - normal * (8.0f * hair(world)));
    float ratio = index_of_refraction(world, ray->medium) / index_of_refraction(world, beyond);
    float cos_out = sqrt(max(1.0f - ratio * ratio * (1.0f - cos_in * cos_in), 0.0f));
    float2 amplitudes = (float2)(ratio * cos_in - cos_out, cos_in - ratio * cos_out)
                      / ((float2)(ratio * cos_in + cos_out, cos_in + ratio * cos_out) + 1e-9f);
    float reflectance = min(0.5f * dot(amplitudes, amplitudes), 1.0f);

    float width = ray->width + ray->spread * hit->crossing.distance;
    // The normal turns by this much across the cone.
    float turn = width * hit->crossing.curvature * rsqrt(cos_in + 0.02f);
    Ray reflected = {point + normal * hair(world), ray->direction + normal * (2.0f * cos_in), ray->weight * reflectance,
                     width, min(ray->spread + turn, 1.0f), ray->medium};
    Ray refracted = {point - normal * hair(world), unit(ray->direction * ratio + normal * (ratio * cos_in - cos_out)),
                     ray->weight * (1.0f - reflectance), width, min(ray->spread * ratio + 0.5f * turn * fabs(1.0f - ratio), 1.0f), beyond};
    *ray = reflectance > 0.7f ? reflected : refracted;
    return reflectance > 0.7f ? refracted : reflected;
}
