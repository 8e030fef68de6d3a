import {
  Braces,
  Combine,
  Database,
  FileInput,
  FileOutput,
  GitFork,
  Globe,
  Radio,
  ScrollText,
  Sparkles,
  Split,
  Table2,
  Tags,
  TextCursorInput,
  Workflow,
  type LucideIcon,
} from 'lucide-react';

const families: [RegExp, LucideIcon][] = [
  [/Kafka/, Radio],
  [/HTTP|Http/, Globe],
  [/Mongo|SQL|Database/, Database],
  [/^(Get|List|Fetch|Tail)/, FileInput],
  [/^(Put|Delete)/, FileOutput],
  [/^Generate/, Sparkles],
  [/^(Route|Distribute|Retry)/, GitFork],
  [/^(Split|Partition|Unpack|Segment)/, Split],
  [/^Merge/, Combine],
  [/^(Log|Debug)/, ScrollText],
  [/Record/, Table2],
  [/Json|JSON|XPath/, Braces],
  [/Attribute/, Tags],
  [/Text/, TextCursorInput],
];

export function TypeIcon({ type }: { type: string }) {
  const [, Icon] = families.find(([pattern]) => pattern.test(type)) ?? [null, Workflow];
  return (
    <span className="type-icon">
      <Icon aria-hidden />
    </span>
  );
}
