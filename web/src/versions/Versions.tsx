import { GitBranch, GitCommitHorizontal, Undo2 } from 'lucide-react';
import { useState } from 'react';
import { useGet } from '../api/client';
import { nameOf, type Item } from '../api/items';
import { Change } from '../inspect/Attributes';
import { may } from '../shell/session';
import { Button } from '../ui/Button';
import { confirm, Dialog, openDialog } from '../ui/Dialog';
import { Checkbox, TextField } from '../ui/Field';
import { dateTime } from '../ui/format';
import { Badge, Empty, Loaded, Notice } from '../ui/Text';
import { toast } from '../ui/toast';
import { commit, controlPath, restore, short, stopControl, useVersions, type Control, type Standing } from './api';
import { StartDialog } from './Registries';
import { VersionBadge } from './VersionMark';

interface Differences {
  componentType: string;
  componentName: string;
  differences: { differenceType: string; difference: string; name?: string; before?: string; after?: string }[];
}

interface Props {
  groupId: string;
  control: Control;
  standing: Standing;
}

const hasChanges = ({ state }: Standing) => state.startsWith('LOCALLY_MODIFIED');

function Changes({ groupId }: { groupId: string }) {
  const query = useGet<{ componentDifferences: Differences[] }>(`/process-groups/${groupId}/local-modifications`);
  return (
    <Loaded query={query}>
      {({ componentDifferences }) => (
        <section className="stack tight" aria-label="Changes">
          {componentDifferences.map(({ componentName, componentType, differences }, i) => (
            <div key={i} className="difference stack tight anywhere">
              <div>
                <strong>{componentName}</strong> <span className="muted">{componentType.toLowerCase()}</span>
              </div>
              {differences.map((d, j) => (
                <div key={j}>
                  {d.before || d.after ? d.name?.replace(/^properties\./, '') : d.difference}
                  <Change before={d.before || null} after={d.after || null} />
                </div>
              ))}
            </div>
          ))}
        </section>
      )}
    </Loaded>
  );
}

function CommitDialog({ groupId, control, standing }: Props) {
  const [comments, setComments] = useState('');
  const [force, setForce] = useState(false);
  const stale = standing.state.endsWith('STALE');
  const run = () => commit(groupId, control, { comments, action: force ? 'FORCE_COMMIT' : 'COMMIT' });
  return (
    <Dialog title="Commit the changes" action={{ label: 'Commit', run, disabled: stale && !force }}>
      <TextField label="Comment" placeholder="What has changed, and why" value={comments} onChange={setComments} />
      {stale && (
        <Checkbox
          label="Commit over the newer version"
          help="Someone has committed since your version. Yours becomes the latest, without their changes; theirs stays in the history."
          checked={force}
          onChange={setForce}
        />
      )}
      <Changes groupId={groupId} />
    </Dialog>
  );
}

async function restoreAndTell({ groupId, control }: Props, version?: string) {
  const notes = await restore(groupId, control, version);
  if (!notes.length) return toast(version ? `Changed to version ${short(version)}` : 'Reverted');
  openDialog(
    <Dialog title={version ? `Changed to version ${short(version)}` : 'Reverted'}>
      {notes.map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
    </Dialog>,
  );
}

function History(props: Props) {
  const { standing } = props;
  const change = (version: string) =>
    openDialog(
      <Dialog
        title={`Change to version ${short(version)}?`}
        action={{ label: 'Change version', run: () => restoreAndTell(props, version) }}
      >
        <p>The components that differ are restarted. Queued FlowFiles are kept.</p>
      </Dialog>,
    );
  return (
    <Loaded query={useVersions(standing)}>
      {(versions) => (
        <ul className="versions" aria-label="Versions">
          {versions.map(({ version, comments, author, timestamp }) => (
            <li key={version} className="row">
              <div className="grow anywhere">
                <p>{comments}</p>
                <small className="muted">
                  <code>{short(version)}</code> · {author} · {dateTime(timestamp)}
                </small>
              </div>
              {version === standing.version ? (
                <Badge tone="accent">in use</Badge>
              ) : (
                may('edit') && (
                  <Button
                    disabled={hasChanges(standing)}
                    title={hasChanges(standing) ? 'Commit or revert the changes first' : undefined}
                    onClick={() => change(version)}
                  >
                    Use…
                  </Button>
                )
              )}
            </li>
          ))}
        </ul>
      )}
    </Loaded>
  );
}

function Controlled(props: Props) {
  const { groupId, control, standing } = props;
  const revert = () =>
    confirm(
      'Revert the changes?',
      `The group becomes version ${short(standing.version)} again. Undo does not bring the changes back.`,
      'Revert',
      () => restoreAndTell(props),
    );
  const stop = () =>
    confirm(
      'Stop version control?',
      'The group stays as it is, and the registry keeps its versions.',
      'Stop version control',
      () => stopControl(groupId, control),
    );
  return (
    <>
      <div className="row">
        <span className="grow anywhere">
          <strong>
            {standing.bucketId}/{standing.flowId}
          </strong>{' '}
          <span className="muted">in {standing.registryName}</span>
        </span>
        <VersionBadge of={standing} />
      </div>
      {standing.state === 'SYNC_FAILURE' && <Notice tone="bad">{standing.stateExplanation}</Notice>}
      {hasChanges(standing) && (
        <>
          <div className="row">
            <h3 className="grow">Changes</h3>
            {may('edit') && (
              <>
                <Button icon={Undo2} onClick={revert}>
                  Revert…
                </Button>
                <Button icon={GitCommitHorizontal} look="primary" onClick={() => openDialog(<CommitDialog {...props} />)}>
                  Commit…
                </Button>
              </>
            )}
          </div>
          <Changes groupId={groupId} />
        </>
      )}
      {standing.state !== 'SYNC_FAILURE' && (
        <div>
          <h3>Versions</h3>
          <History {...props} />
        </div>
      )}
      {may('edit') && (
        <div>
          <Button onClick={stop}>Stop version control…</Button>
        </div>
      )}
    </>
  );
}

export function VersionsTab({ item }: { item: Item }) {
  return (
    <Loaded query={useGet<Control>(controlPath(item.id))}>
      {(control) =>
        control.versionControlInformation ? (
          <Controlled groupId={item.id} control={control} standing={control.versionControlInformation} />
        ) : (
          <>
            <Empty>This group is not under version control. Versions are kept in git, beside the flow file or on a server.</Empty>
            {may('edit') && (
              <Button
                icon={GitBranch}
                onClick={() => openDialog(<StartDialog groupId={item.id} name={nameOf(item)} control={control} />)}
              >
                Start version control…
              </Button>
            )}
          </>
        )
      }
    </Loaded>
  );
}
