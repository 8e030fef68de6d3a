/** Where a processor runs and how a connection is balanced, in the forms and on the canvas. */
import { Crown, Split } from 'lucide-react';
import type { Item } from '../api/items';
import type { Draft } from '../forms/draft';
import { DraftText } from '../forms/DraftFields';
import { Field, Select } from '../ui/Field';

const executions = { ALL: 'All nodes', PRIMARY: 'The primary node' };

const strategies: Record<string, string> = {
  DO_NOT_LOAD_BALANCE: 'None',
  ROUND_ROBIN: 'To all nodes in turn',
  PARTITION_BY_ATTRIBUTE: 'To one node for each value of an attribute',
  SINGLE_NODE: 'All to one node',
};

function DraftChoice({
  draft,
  field,
  of,
  ...labels
}: {
  draft: Draft;
  field: string;
  of: Record<string, string>;
  label: string;
  help: string;
}) {
  const options = Object.entries(of).map(([value, label]) => ({ value, label }));
  return (
    <Field {...labels}>
      {(c) => (
        <Select
          {...c}
          options={options}
          disabled={!draft.editable}
          value={draft.text(field)}
          onChange={(value) => draft.set(field, value)}
        />
      )}
    </Field>
  );
}

export function Execution({ draft }: { draft: Draft }) {
  const help = 'In a cluster, choose the primary for a source that every node would find the same data in.';
  return <DraftChoice draft={draft} field="config.executionNode" label="Runs on" help={help} of={executions} />;
}

export function Balance({ draft }: { draft: Draft }) {
  const help =
    'In a cluster, FlowFiles cross to other nodes through the Kafka that is chosen as Balance Through in the settings of the whole flow.';
  return (
    <>
      <DraftChoice draft={draft} field="loadBalanceStrategy" label="Load balancing" help={help} of={strategies} />
      {draft.text('loadBalanceStrategy') === 'PARTITION_BY_ATTRIBUTE' && (
        <DraftText draft={draft} field="loadBalancePartitionAttribute" label="Attribute to balance by" />
      )}
    </>
  );
}

export function PrimaryMark({ item }: { item: Item<'processor'> }) {
  return (
    item.component.config?.executionNode === 'PRIMARY' && (
      <span className="cluster-mark" title="In a cluster it runs on the primary node only">
        <Crown aria-label="Primary node only" />
      </span>
    )
  );
}

export function BalanceMark({ item }: { item: Item<'connection'> }) {
  const { loadBalanceStrategy: strategy = 'DO_NOT_LOAD_BALANCE' } = item.component;
  return (
    strategy !== 'DO_NOT_LOAD_BALANCE' && (
      <span className="cluster-mark" title={`Balanced: ${strategies[strategy]?.toLowerCase()}`}>
        <Split aria-label="Balanced" />
      </span>
    )
  );
}
