import { keepPreviousData } from '@tanstack/react-query';
import { useState } from 'react';
import { useGet } from '../api/client';
import { useSettled } from '../forms/draft';
import { Dialog, useCloseDialog } from '../ui/Dialog';
import { Input } from '../ui/Field';
import { stepFocus } from '../ui/keys';
import { Empty, Notice } from '../ui/Text';
import { go } from './route';

interface Result {
  id: string;
  groupId?: string;
  name?: string;
  parentGroup?: { id: string; name: string };
  matches?: string[];
}

const sections = {
  processorResults: 'Processor',
  processGroupResults: 'Group',
  connectionResults: 'Connection',
  inputPortResults: 'Input port',
  outputPortResults: 'Output port',
  funnelResults: 'Funnel',
  labelResults: 'Label',
  controllerServiceNodeResults: 'Service',
};

export function Search() {
  const [text, setText] = useState('');
  const close = useCloseDialog();
  const term = useSettled(text.trim(), 120);
  const { data, error } = useGet<{ searchResultsDTO: Record<string, Result[] | undefined> }>(
    `/flow/search-results?q=${encodeURIComponent(term)}`,
    { enabled: !!term, placeholderData: keepPreviousData },
  );
  const results = term
    ? Object.entries(sections).flatMap(
        ([list, noun]) => data?.searchResultsDTO[list]?.map((result) => ({ ...result, noun })) ?? [],
      )
    : [];

  function visit({ id, groupId, parentGroup, noun }: (typeof results)[number]) {
    const group = parentGroup?.id ?? groupId;
    close();
    go(noun === 'Group' ? { group: id } : noun === 'Service' ? { group, item: group, tab: 'Services' } : { group, item: id });
  }

  return (
    <Dialog title="Search the flow">
      <div className="stack tight" onKeyDown={(e) => stepFocus(e, 'input, button')}>
        <Input
          aria-label="Search for"
          placeholder="A name, type, property or comment"
          value={text}
          onChange={setText}
          onKeyDown={(e) => e.key === 'Enter' && results[0] && visit(results[0])}
        />
        {results.slice(0, 50).map((result) => (
          <button key={result.id} type="button" className="result" onClick={() => visit(result)}>
            <span className="row">
              <strong className="cut">{result.name || result.noun}</strong>
              <span className="muted cut">
                {result.noun}
                {result.parentGroup && ` in ${result.parentGroup.name}`}
              </span>
            </span>
            <span className="muted cut">{result.matches?.join(' · ')}</span>
          </button>
        ))}
        {results.length > 50 && <Empty>Type more to narrow down the other {results.length - 50}.</Empty>}
        {term && data && !results.length && <Empty>Nothing matches.</Empty>}
        {error && <Notice tone="bad">{error.message}</Notice>}
      </div>
    </Dialog>
  );
}
