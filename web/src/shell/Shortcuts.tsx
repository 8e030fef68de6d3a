import { allCommands } from '../canvas/commands';
import { Dialog } from '../ui/Dialog';
import { spell } from '../ui/keys';

const general = [
  ['Search the flow', '/'],
  ['Add a processor', 'A'],
  ['Next box or connection', 'Tab'],
  ['Select it, then open it', 'Enter'],
  ['Move the selection', 'Arrows'],
  ['Menu of the selection', 'M'],
  ['Select several', 'Shift+click or drag'],
  ['Close, deselect', 'Escape'],
  ['Apply a form', 'Enter; in SQL, Mod+Enter'],
];

export function Shortcuts() {
  const lines = [...general, ...allCommands().flatMap(({ label, keys }) => (keys ? [[label, keys]] : []))];
  return (
    <Dialog title="Keyboard shortcuts" wide>
      <div className="shortcuts">
        {lines.map(([label, keys = '']) => (
          <div key={label} className="row">
            <span className="grow">{label}</span>
            <kbd>{spell(keys)}</kbd>
          </div>
        ))}
      </div>
    </Dialog>
  );
}
