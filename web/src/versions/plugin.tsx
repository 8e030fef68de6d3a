import { Download, GitBranch, Import, Upload } from 'lucide-react';
import type { Target } from '../canvas/commands';
import type { Plugins } from '../plugins';
import { go } from '../shell/route';
import { openDialog } from '../ui/Dialog';
import { ImportDialog } from './Registries';
import { DownloadDialog, UploadDialog } from './Transfer';
import { VersionMark } from './VersionMark';
import { VersionsTab } from './Versions';
import './versions.css';

const inOpenGroup = (t: Target) => t.items.length === 0;
const onGroup = (t: Target) => inOpenGroup(t) || t.one?.kind === 'group';
const groupOf = (t: Target) => t.one?.id ?? t.groupId;

export const versions: Partial<Plugins> = {
  tabs: [{ name: 'Versions', right: 'view', when: (item) => item.kind === 'group', Content: VersionsTab }],
  groupMarks: [VersionMark],
  commands: [
    {
      label: 'Versions',
      icon: GitBranch,
      keys: 'V',
      right: 'view',
      when: onGroup,
      run: (t) => go({ item: groupOf(t), tab: 'Versions' }),
    },
    {
      label: 'Import from a registry…',
      icon: Import,
      right: 'edit',
      when: inOpenGroup,
      run: (t) => openDialog(<ImportDialog groupId={t.groupId} />),
    },
    {
      label: 'Upload a NiFi flow…',
      icon: Upload,
      right: 'edit',
      when: inOpenGroup,
      run: (t) => openDialog(<UploadDialog groupId={t.groupId} />),
    },
    {
      label: 'Download as a NiFi flow…',
      icon: Download,
      right: 'view',
      when: onGroup,
      run: (t) => openDialog(<DownloadDialog groupId={groupOf(t)} />),
    },
  ],
};
