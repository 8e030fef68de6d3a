import { keepPreviousData } from '@tanstack/react-query';
import { useState } from 'react';
import { api, apiUrl, useGet } from '../api/client';
import { asItem } from '../api/items';
import type { Entity, Group, Position } from '../api/types';
import { choose, pin } from '../canvas/actions';
import { sizeOf } from '../canvas/boardState';
import { freePlace, reveal } from '../canvas/viewport';
import { removal } from '../edit/edits';
import { inTurn, record } from '../edit/history';
import { Dialog, openDialog } from '../ui/Dialog';
import { Checkbox, Field, TextField } from '../ui/Field';
import { Badge, Loaded, Notice, Prose, type Tone } from '../ui/Text';

interface Report {
  complete: boolean;
  findings?: { kind: string; message: string; subjects?: string[] }[];
}

/** Gravest first. A kind without a tone needs no action, and is folded. */
const kinds: Record<string, { title: string; tone?: Tone } | undefined> = {
  'no counterpart': { title: 'No counterpart', tone: 'bad' },
  'not honoured': { title: 'Not honoured', tone: 'bad' },
  'to supply': { title: 'For you to supply', tone: 'warn' },
  unfinished: { title: 'Unfinished', tone: 'warn' },
  differs: { title: 'Works differently' },
  'left out': { title: 'Left out' },
};

function Findings({ report }: { report: Report }) {
  const gravity = (kind: string) => Object.keys(kinds).indexOf(kind);
  const sorted = (report.findings ?? []).toSorted((a, b) => gravity(a.kind) - gravity(b.kind));
  return [...Map.groupBy(sorted, (finding) => finding.kind)].map(([kind, findings]) => (
    <details key={kind} className="report" open={!!kinds[kind]?.tone}>
      <summary>
        {kinds[kind]?.title ?? kind} <Badge tone={kinds[kind]?.tone}>{findings.length}</Badge>
      </summary>
      {findings.map(({ message, subjects }, i) => (
        <div key={i} className="anywhere">
          <p>
            <Prose text={message} />
          </p>
          {!!subjects?.length && <p className="muted">In {subjects.join(', ')}</p>}
        </div>
      ))}
    </details>
  ));
}

/** Adds the group that a request makes, where there is room, as an edit that can be undone. */
export async function addGroup<Reply extends Entity<Group>>(parentId: string, make: (at: Position) => Promise<Reply>) {
  const at = freePlace(sizeOf('group'));
  await pin();
  const added = await inTurn(() => make(at));
  record(`add ${added.component.name}`, removal(parentId, [{ kind: 'group', id: added.id }]));
  choose([asItem('group', added)]);
  reveal(added.id);
  return added;
}

export function UploadDialog({ groupId }: { groupId: string }) {
  const [file, setFile] = useState<File>();
  const [name, setName] = useState('');
  async function run() {
    const { component, report } = await addGroup(groupId, ({ x, y }) => {
      const form = new FormData();
      for (const [field, value] of Object.entries({ file: file ?? '', groupName: name, positionX: `${x}`, positionY: `${y}` }))
        form.set(field, value);
      return api.post<Entity<Group> & { report: Report }>(`/process-groups/${groupId}/process-groups/upload`, form);
    });
    openDialog(
      <Dialog title={`Uploaded ${component.name}`} wide={!!report.findings?.length}>
        <Notice tone={report.complete ? 'good' : 'warn'}>
          {report.complete ? 'All of it has a counterpart here.' : 'Parts of it need your attention.'} Its processors are stopped.
        </Notice>
        <Findings report={report} />
      </Dialog>,
    );
  }
  return (
    <Dialog title="Upload a NiFi flow" action={{ label: 'Upload', run, disabled: !file }}>
      <Field
        label="File"
        help="A flow definition (JSON), a template (XML), `flow.json.gz` or `flow.xml.gz`. It becomes a stopped group."
      >
        {(c) => (
          <input {...c} className="input" type="file" accept=".json,.xml,.gz" onChange={(e) => setFile(e.target.files?.[0])} />
        )}
      </Field>
      <TextField label="Name of the group" placeholder="As in the file" value={name} onChange={setName} />
    </Dialog>
  );
}

export function DownloadDialog({ groupId }: { groupId: string }) {
  const [outer, setOuter] = useState(true);
  const path = (what: string) => `/process-groups/${groupId}/${what}?includeReferencedServices=${outer}`;
  const query = useGet<Report>(`/penstock${path('export-report')}`, { placeholderData: keepPreviousData });
  const run = () => Object.assign(document.createElement('a'), { href: apiUrl(path('download')), download: '' }).click();
  return (
    <Dialog title="Download as a NiFi flow" action={{ label: 'Download', run }}>
      <p>A flow definition for NiFi 2, or for another Penstock. It holds no secrets.</p>
      <Checkbox label="Include the services that it uses from outside" checked={outer} onChange={setOuter} />
      <Loaded query={query}>
        {(report) => (
          <>
            {!report.complete && <Notice tone="warn">NiFi cannot run all of it as it is.</Notice>}
            <Findings report={report} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
