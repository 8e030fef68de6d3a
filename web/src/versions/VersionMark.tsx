import { ArrowUp, Check, GitBranch, TriangleAlert, type LucideIcon } from 'lucide-react';
import { useGet } from '../api/client';
import { pathOf } from '../api/items';
import type { Entity, Group, GroupFlow } from '../api/types';
import { go } from '../shell/route';
import { Badge, type Tone } from '../ui/Text';
import { short, type Standing } from './api';

const states: Record<Standing['state'], [label: string, icon: LucideIcon, tone: Tone]> = {
  UP_TO_DATE: ['Up to date', Check, 'good'],
  LOCALLY_MODIFIED: ['Changed', GitBranch, 'accent'],
  STALE: ['Newer version', ArrowUp, 'warn'],
  LOCALLY_MODIFIED_AND_STALE: ['Changed, and a newer version', ArrowUp, 'warn'],
  SYNC_FAILURE: ['Registry unavailable', TriangleAlert, 'bad'],
};

export function VersionBadge({ of, brief }: { of?: Standing; brief?: boolean }) {
  if (!of) return null;
  const [label, Icon, tone] = states[of.state];
  const title = `${label}: ${of.bucketId}/${of.flowId} at ${short(of.version)}`;
  return brief ? (
    <span className={`mark ${tone}`} title={title}>
      <Icon aria-label={label} />
    </span>
  ) : (
    <Badge tone={tone} title={title}>
      <Icon aria-hidden />
      {label}
    </Badge>
  );
}

/** The state of the open group, which leads to its versions. */
export function VersionMark({ group: { id } }: { group: GroupFlow }) {
  const { data } = useGet<Entity<Group>>(pathOf({ kind: 'group', id }), {
    // Someone may commit elsewhere.
    refetchInterval: ({ state }) => (state.data?.component.versionControlInformation ? 30_000 : false),
  });
  const standing = data?.component.versionControlInformation;
  return (
    standing && (
      <button type="button" className="link row" onClick={() => go({ item: id, tab: 'Versions' })}>
        <VersionBadge of={standing} />
      </button>
    )
  );
}
