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

const vec4 OUT_OF_SIGHT = vec4(2.0, 2.0, 2.0, 1.0);

// Where the particle was, this many seconds before the frame.
vec4 clip_position(float seconds) {
    vec3 world = position + velocity * (lead - tint.w * dt - seconds);
    return level >= 0.0 ? clip_from_world * vec4(world, 1.0) : OUT_OF_SIGHT;
}

vec3 particle_color() {
    float tone = clamp(dot(tone_terms, vec3(1.0, level, length(velocity))), 0.0, 1.0);
    vec3 color = texelFetch(palette, ivec2(tone * 255.0 + 0.5, 0), 0).rgb;
    return color * tint.rgb * tint.rgb * mix(1.0, min(level, 1.0), fade);
}
