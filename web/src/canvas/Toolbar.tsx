import { Ellipsis } from 'lucide-react';
import { useShallow } from 'zustand/shallow';
import { useHistory } from '../edit/history';
import { may } from '../shell/session';
import { Button, IconButton } from '../ui/Button';
import { spell } from '../ui/keys';
import { attempt } from '../ui/toast';
import { selectionOf, useBoard } from './boardState';
import { commands, showCommands, type Command, type Target } from './commands';

function Tool({ command, target, text, detail }: { command: Command; target: Target; text?: string; detail?: string }) {
  if (!may(command.right)) return null;
  const title = [command.label, detail, command.keys && `(${spell(command.keys)})`].filter(Boolean).join(' ');
  const shared = {
    icon: command.icon,
    title,
    disabled: !command.when(target),
    onClick: () => attempt(() => command.run(target)),
  };
  return text ? (
    <Button look="quiet" aria-label={text} {...shared}>
      <span>{text}</span>
    </Button>
  ) : (
    <IconButton label={command.label} {...shared} />
  );
}

export function Toolbar() {
  const groupId = useBoard((board) => board.groupId);
  const items = useBoard(useShallow(selectionOf));
  const { undo, redo } = useHistory();
  useBoard((board) => board.nodes.length);
  const target = { groupId, items, one: items.length === 1 ? items[0] : undefined };
  const scope = items.length ? '' : ' all';
  return (
    <div className="toolbar row" role="toolbar" aria-label="Canvas tools">
      <div className="row">
        <Tool command={commands.start} target={target} text={`Start${scope}`} />
        <Tool command={commands.stop} target={target} text={`Stop${scope}`} />
        <Tool command={commands.once} target={target} />
        <IconButton icon={Ellipsis} label="More actions" onClick={(e) => showCommands(e.currentTarget)} />
      </div>
      {may('edit') && (
        <div className="row">
          <Tool command={commands.undo} target={target} detail={undo.at(-1)?.label} />
          <Tool command={commands.redo} target={target} detail={redo.at(-1)?.label} />
          <Tool command={commands.tidy} target={target} />
          <Tool command={commands.remove} target={target} />
        </div>
      )}
      <div className="row toolbar-end">
        <Tool command={commands.services} target={target} text="Services" />
        <Tool command={commands.parameters} target={target} text="Parameters" />
      </div>
    </div>
  );
}
