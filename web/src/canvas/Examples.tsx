import { Upload } from 'lucide-react';
import { api, apiUrl, useConstant } from '../api/client';
import { itemsOf } from '../api/items';
import type { Contents } from '../api/types';
import { removal } from '../edit/edits';
import { inTurn, record } from '../edit/history';
import { may } from '../shell/session';
import { Button } from '../ui/Button';
import { openDialog } from '../ui/Dialog';
import { Prose } from '../ui/Text';
import { attempt, toast } from '../ui/toast';
import { UploadDialog } from '../versions/Transfer';
import { choose } from './actions';
import { fit } from './viewport';

interface Example {
  name: string;
  title: string;
  summary: string;
  samples: string[];
}

async function adopt(groupId: string, example: Example) {
  await inTurn(async () => {
    const { services } = await api.post<{ services: string[] }>(`/penstock/process-groups/${groupId}/example`, {
      name: example.name,
    });
    const { processGroupFlow } = await api.get<{ processGroupFlow: { flow: Contents } }>(
      `/flow/process-groups/${groupId}?uiOnly=true`,
    );
    record(
      `add the example ${example.title}`,
      removal(groupId, [...itemsOf(processGroupFlow.flow), ...services.map((id) => ({ kind: 'service' as const, id }))]),
    );
  });
  choose([]);
  void fit();
  toast('The example is stopped. Look at its Parameters, then press Start all.');
}

/** What an empty group shows. */
export function Examples({ groupId, inRoot }: { groupId: string; inRoot: boolean }) {
  const { data } = useConstant<{ examples: Example[] }>('/penstock/examples');
  const offering = may('edit') && inRoot;
  return (
    <div className="welcome">
      <div className="stack">
        <h1>{offering ? 'Build your first flow' : 'Nothing is here yet'}</h1>
        <p className="muted">
          {may('edit')
            ? `Drag a processor from the left${offering ? ', or start from an example' : ''}.`
            : 'An admin can add processors.'}
        </p>
        {may('edit') && (
          <div>
            <Button icon={Upload} onClick={() => openDialog(<UploadDialog groupId={groupId} />)}>
              Upload a NiFi flow…
            </Button>
          </div>
        )}
        <div className="examples">
          {offering &&
            data?.examples.map((example) => (
              <div key={example.name} className="example">
                <button type="button" onClick={() => attempt(() => adopt(groupId, example))}>
                  <strong>{example.title}</strong>
                  <span className="muted">
                    <Prose text={example.summary} />
                  </span>
                </button>
                {example.samples.map((file) => (
                  <a key={file} href={apiUrl(`/penstock/examples/${example.name}/${file}`)} download title="Download the sample">
                    {file}
                  </a>
                ))}
              </div>
            ))}
        </div>
      </div>
    </div>
  );
}
