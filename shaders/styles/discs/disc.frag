// A disc with a smooth edge, darker towards its rim so that it looks round.
flat in vec3 light;
flat in float radius;
noperspective in vec2 offset;
out vec4 color;

void main() {
    // One too small to draw is drawn a pixel wide, and fainter.
    float drawn = max(radius, 0.6);
    float from_centre = length(offset);
    float coverage = clamp(drawn + 0.5 - from_centre, 0.0, 1.0) * (radius * radius) / (drawn * drawn);
    if (coverage < 0.02) discard;
    float facing = sqrt(max(1.0 - from_centre * from_centre / (drawn * drawn), 0.0));
    color = vec4(light * (0.35 + 0.65 * facing), 1.0) * coverage;
}
