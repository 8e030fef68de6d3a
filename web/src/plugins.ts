/** Where features beside the canvas add their tabs, pages, commands and fields. */
import type { LucideIcon } from 'lucide-react';
import type { ComponentType } from 'react';
import type { Item } from './api/items';
import type { GroupFlow } from './api/types';
import type { Command } from './canvas/commands';
import { cluster } from './cluster/plugin';
import type { Draft } from './forms/draft';
import { inspecting } from './inspect/plugin';
import type { Right } from './shell/session';
import { versions } from './versions/plugin';
import { workbench } from './workbench/plugin';

/** A tab in an item's panel. `go({ item, tab: name })` opens it. */
export interface ItemTab {
  name: string;
  right: Right;
  when: (item: Item) => boolean;
  /** Comes before the tabs of settings, and so is the one that opens. */
  first?: boolean;
  wide?: boolean;
  Content: ComponentType<{ item: Item }>;
}

/** A page in place of the canvas, with a button in the top bar if it has an icon. `go({ view: name })` opens it. */
export interface View {
  name: string;
  icon?: LucideIcon;
  right: Right;
  Content: ComponentType<{ group: GroupFlow }>;
}

/** Goes below the entries of a property in a type's form. */
export interface PropertySlot {
  type: string;
  key: string;
  Content: ComponentType<{ draft: Draft }>;
}

export interface Plugins {
  tabs: ItemTab[];
  views: View[];
  commands: Command[];
  propertySlots: PropertySlot[];
  /** Shown after the breadcrumbs. */
  groupMarks: ComponentType<{ group: GroupFlow }>[];
}

const features = [inspecting, workbench, versions, cluster];

export const plugins: Plugins = {
  tabs: features.flatMap((f) => f.tabs ?? []),
  views: features.flatMap((f) => f.views ?? []),
  commands: features.flatMap((f) => f.commands ?? []),
  propertySlots: features.flatMap((f) => f.propertySlots ?? []),
  groupMarks: features.flatMap((f) => f.groupMarks ?? []),
};
