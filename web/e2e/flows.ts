export const pair = `name: pair
parameters: {folder: out}
processors:
  make: {type: GenerateFlowFile, state: stopped, position: [0, 0], properties: {custom_text: hello}, routes: {success: write}}
  write: {type: PutFile, state: stopped, position: [0, 200], properties: {directory: "#{folder}"}}
`;

/** Chains of ten processors with a branch each, and no positions. */
export function large(processors: number) {
  const lines = Array.from({ length: processors }, (_, i) => {
    const step = i % 10;
    if (step === 0) return `  p${i}: {type: GenerateFlowFile, schedule: 1 min, routes: {success: p${i + 1}}}`;
    const next = step === 9 ? 'drop' : step === 3 ? `[p${i + 1}, p${i + 2}]` : `p${i + (step === 4 ? 2 : 1)}`;
    return `  p${i}: {type: UpdateAttribute, routes: {success: ${next}}}`;
  });
  return `name: large\nprocessors:\n${lines.join('\n')}\n`;
}
