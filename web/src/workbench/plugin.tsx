import { FlaskConical } from 'lucide-react';
import { lazy } from 'react';
import type { Plugins } from '../plugins';
import { go } from '../shell/route';
import { Button } from '../ui/Button';

const open = (processor?: string) => go({ view: 'Workbench', processor });

export const workbench: Partial<Plugins> = {
  views: [{ name: 'Workbench', right: 'view', Content: lazy(() => import('./Workbench')) }],
  commands: [
    {
      label: 'SQL workbench',
      icon: FlaskConical,
      keys: 'Q',
      right: 'view',
      when: ({ one }) => one?.kind === 'processor' && one.component.typeName === 'QueryRecord',
      run: ({ one }) => open(one?.id),
    },
  ],
  propertySlots: [
    {
      type: 'QueryRecord',
      key: 'queries',
      Content: ({ draft }) => (
        <Button icon={FlaskConical} onClick={() => open(draft.item.id)}>
          Try the queries in the SQL workbench
        </Button>
      ),
    },
  ],
};
