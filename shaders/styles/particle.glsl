// What the vertex shaders of dots, sprites and spheres share. It mirrors `paint` in splat.cl,
// and follows render/camera.glsl.
in vec3 position;
in float level;
in vec3 velocity;
in vec4 tint;
#ifdef SIZED
in float size_factor;
#else
const float size_factor = 1.0;
#endif

uniform float lead;  // seconds by which the frame is ahead of the last step
uniform float dt;
uniform float fade;
uniform vec3 tone_terms;  // a constant, and the weights of level and speed
uniform sampler2D palette;

// The curves over life, from birth to death.
const int LIFE_POINTS = 61;
uniform bool has_life_curves;
uniform vec4 life_colors[LIFE_POINTS];  // with the opacity
uniform float life_sizes[LIFE_POINTS];

const vec4 OUT_OF_SIGHT = vec4(2.0, 2.0, 2.0, 1.0);

// Where the particle was, this many seconds before the frame.
vec3 world_position(float seconds) {
    return position + velocity * (lead - tint.w * dt - seconds);
}

vec4 clip_position(float seconds) {
    return level >= 0.0 ? clip_from_world * vec4(world_position(seconds), 1.0) : OUT_OF_SIGHT;
}

// A level's place among the points of a curve, short of the last.
float life_point(float level) {
    return clamp(1.0 - level, 0.0, 0.99999) * float(LIFE_POINTS - 1);
}

vec4 color_over_life() {
    if (!has_life_curves) return vec4(1.0);
    float point = life_point(level);
    return mix(life_colors[int(point)], life_colors[int(point) + 1], fract(point));
}

float size_over_life(float level) {
    if (!has_life_curves) return 1.0;
    float point = life_point(level);
    return mix(life_sizes[int(point)], life_sizes[int(point) + 1], fract(point));
}

// The particle's colour before it fades.
vec3 solid_color() {
    float tone = clamp(dot(tone_terms, vec3(1.0, level, length(velocity))), 0.0, 1.0);
    vec3 color = texelFetch(palette, ivec2(tone * 255.0 + 0.5, 0), 0).rgb;
    return color * tint.rgb * tint.rgb * color_over_life().rgb;
}

float particle_opacity() {
    return mix(1.0, min(level, 1.0), fade) * color_over_life().a;
}

vec3 particle_color() {
    return solid_color() * particle_opacity();
}
