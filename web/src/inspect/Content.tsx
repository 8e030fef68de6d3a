import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ChevronFirst, ChevronLast, ChevronLeft, ChevronRight, Download } from 'lucide-react';
import { useState } from 'react';
import { apiUrl, request } from '../api/client';
import { IconButton } from '../ui/Button';
import { Select } from '../ui/Field';
import { count } from '../ui/format';
import { Empty, Loaded, Notice } from '../ui/Text';
import { useData, type ContentRef, type Records } from './api';
import { Choice, Gaps } from './parts';
import { RecordTable } from './RecordTable';

const modes = ['Text', 'Table', 'Hex'] as const;
type Mode = (typeof modes)[number];
const pageBytes = { Text: 64 << 10, Hex: 4 << 10 };
const pageRows = 100;

/** Has three bytes more than a page, to finish its last character. */
function usePage({ path }: ContentRef, from: number, length: number) {
  return useQuery({
    queryKey: ['content', path, from, length],
    queryFn: async ({ signal }) => {
      const response = await request('GET', path, undefined, signal, { Range: `bytes=${from}-${from + length + 2}` });
      return new Uint8Array(await response.arrayBuffer());
    },
    staleTime: Infinity,
    gcTime: 10_000,
  });
}

/** A character belongs to the page that it begins on. */
function asText(data: Uint8Array, from: number, length: number) {
  const boundary = (at: number) => [0, 1, 2].map((i) => at + i).find((i) => ((data[i] ?? 0) & 0xc0) !== 0x80) ?? at + 3;
  return new TextDecoder().decode(data.subarray(from ? boundary(0) : 0, boundary(length)));
}

function asHex(data: Uint8Array, from: number, length: number) {
  const hex = (n: number, digits: number) => n.toString(16).padStart(digits, '0');
  return Array.from({ length: Math.ceil(Math.min(length, data.length) / 16) }, (_, i) => {
    const line = [...data.subarray(i * 16, i * 16 + 16)];
    const codes = line.map((byte) => hex(byte, 2)).join(' ');
    const letters = line.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : '.')).join('');
    return `${hex(from + i * 16, 8)}  ${codes.padEnd(47)}  ${letters}`;
  }).join('\n');
}

function bestMode(start: Uint8Array): Mode {
  if (['PAR1', 'Obj\x01'].includes(String.fromCharCode(...start.subarray(0, 4)))) return 'Table';
  return start.includes(0) ? 'Hex' : 'Text';
}

interface PagerProps {
  unit: string;
  from: number;
  shown: number;
  total: number;
  step: number;
  onChange: (from: number) => void;
}

function Pager({ unit, from, shown, total, step, onChange }: PagerProps) {
  const [first, last] = [from === 0, from + shown >= total];
  if (first && last) return <p className="muted">{`${count(total)} ${unit}${total === 1 ? '' : 's'}`}</p>;
  return (
    <div className="row pager">
      <span className="muted grow">{`${count(from + 1)}–${count(from + shown)} of ${count(total)} ${unit}s`}</span>
      <IconButton icon={ChevronFirst} label="First page" disabled={first} onClick={() => onChange(0)} />
      <IconButton icon={ChevronLeft} label="Previous page" disabled={first} onClick={() => onChange(Math.max(0, from - step))} />
      <IconButton icon={ChevronRight} label="Next page" disabled={last} onClick={() => onChange(from + shown)} />
      <IconButton
        icon={ChevronLast}
        label="Last page"
        disabled={last}
        onClick={() => onChange(total - 1 - ((total - 1) % step))}
      />
    </div>
  );
}

function Bytes({ content, mode }: { content: ContentRef; mode: 'Text' | 'Hex' }) {
  const [from, setFrom] = useState(0);
  const step = pageBytes[mode];
  const page = usePage(content, from, step);
  return (
    <>
      <pre key={from} className={`bytes ${mode === 'Text' ? 'wrapped' : ''}`} tabIndex={0} aria-label={mode}>
        {page.data ? (mode === 'Text' ? asText : asHex)(page.data, from, step) : (page.error?.message ?? 'Loading…')}
      </pre>
      <Pager
        unit="byte"
        from={from}
        shown={Math.min(step, content.size - from)}
        total={content.size}
        step={step}
        onChange={setFrom}
      />
    </>
  );
}

function Rows({ content, format }: { content: ContentRef; format: string }) {
  const [offset, setOffset] = useState(0);
  const query = useData<Records & { error?: string; warnings?: string[] }>('/penstock/records', {
    body: { ...content.tryout, format, offset, limit: pageRows },
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={query}>
      {(records) =>
        records.error ? (
          <Notice tone="warn">It cannot be read as records in this format: {records.error}</Notice>
        ) : (
          <>
            <Gaps of={records.warnings} />
            <RecordTable label="Records" records={records} />
            <Pager
              unit="record"
              from={offset}
              shown={records.rows.length}
              total={records.count}
              step={pageRows}
              onChange={setOffset}
            />
          </>
        )
      }
    </Loaded>
  );
}

const formats = [{ value: '', label: 'Guess the format' }, 'csv', 'json', 'avro', 'parquet', 'xlsx', 'xml'];

function Viewer({ content }: { content: ContentRef }) {
  const [chosen, setMode] = useState<Mode>();
  const [format, setFormat] = useState('');
  return (
    <Loaded query={usePage(content, 0, pageBytes.Text)}>
      {(start) => {
        const mode = chosen ?? bestMode(start);
        return (
          <section className="content stack tight" aria-label="Content">
            <div className="row">
              <Choice label="Show as" of={modes} value={mode} onChange={setMode} />
              {mode === 'Table' && <Select aria-label="Format" options={formats} value={format} onChange={setFormat} />}
              <span className="grow" />
              <a className="button" href={apiUrl(content.path)} download>
                <Download aria-hidden />
                Download
              </a>
            </div>
            {mode === 'Table' ? (
              <Rows key={content.path + format} content={content} format={format} />
            ) : (
              <Bytes key={content.path + mode} content={content} mode={mode} />
            )}
          </section>
        );
      }}
    </Loaded>
  );
}

export function Content({ content }: { content: ContentRef }) {
  return content.size ? <Viewer content={content} /> : <Empty>The content is empty.</Empty>;
}
